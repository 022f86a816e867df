// Never a second cluster, and no recovery that passes an acknowledged write by.

#include "sim/boot.h"
#include "sim/network.h"
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/volume.h"

namespace sim {
namespace {

using entrypoint::Request;

// The stated limit: a founding does not see a volume past its size, nor a pod that Kubernetes has forgotten.
bool was_invisible(const World& world, const History& old, const History& founded) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    const auto& ticket = pod.volume.disk.ticket;
    const bool belongs = pod.volume.cluster == &old || (ticket && ticket->cluster_id == old.id);
    return belongs && (&pod == &world.pods[twin] || pod.ordinal >= founded.proven_blank);
  });
}

void check_founding_without_a_size(World& world, const Process& process) {
  const Time in_every_cache = process.survey.began - 31 * second;
  const bool one_kept_running =
      std::any_of(world.pods.begin(), world.pods.begin() + most_members, [&](const Pod& other) {
        return other.etcd.up() && other.etcd.up_since <= std::max(process.started, in_every_cache);
      });
  world.check("no cluster is founded beside a member that kept running", !one_kept_running);
  const bool one_founds_alone = std::ranges::any_of(world.pods, [&](const Pod& other) {
    return std::holds_alternative<entrypoint::Found>(other.etcd.start) && other.etcd.stage != Etcd::Stage::off &&
           other.ordinal != 0 && &other != &world.pods[twin] && other.created < in_every_cache;
  });
  world.check("ordinal 0 founds no cluster beside one of `recover --empty`", !one_founds_alone,
              is_exact(world, process.survey) && is_undisturbed(world, process.survey.began - 10 * second));
}

// A voter of the same cluster, as this volume or the cluster itself has it, that this pod's settings know of.
bool is_other_voter(const World& world, const Pod& pod, const Pod& other, const entrypoint::Facts& facts) {
  const Volume& ours = pod.volume;
  if (&other == &pod || &other == &world.pods[twin] || other.volume.cluster != ours.cluster || other.volume.is_copy)
    return false;
  const bool is_known = other.ordinal < std::ssize(facts.wanted) ||
                        ours.cluster->log[std::max(ours.committed, 0)]->has_voter(other.volume.member);
  return is_known && other.volume.owner == other.ordinal && ours.cluster->roster().has_voter(other.volume.member);
}

}  // namespace

void give_data(World& world, Pod& pod, History& cluster, Id member) {
  for (History& old : world.clusters) {
    if (cluster.unproven && cluster.used.empty() && &old != &cluster) old.forsaken = true;
  }
  world.check("there is one cluster", std::ranges::all_of(world.pods, [&](const Pod& other) {
                const History* held = other.volume.cluster;
                return held == nullptr || held == &cluster || held->forsaken || cluster.forsaken;
              }));
  cluster.used.push_back(member);
  pod.volume.cluster = &cluster;
  pod.volume.owner = pod.ordinal;
  pod.volume.disk.member_id = pod.volume.member = member;
  pod.volume.disk.cluster_id = cluster.id;
  pod.volume.disk.content = Content::data;
}

void check_founding_ticket(World& world, const Pod& pod, const entrypoint::Ticket& ticket) {
  History& cluster = cluster_of(world, ticket);
  world.check("a founding ticket is taken only by a process that is older than it",
              pod.processes[run].started <= cluster.ticket_made);
  cluster.agreed[pod.ordinal] = true;
}

void check_no_data_is_passed(World& world, const Pod& pod, const Process& process) {
  const entrypoint::Facts& facts = *process.facts;
  const bool has_proof = facts.sizing == entrypoint::Sizing::known && facts.disk.ticket &&
                         facts.disk.request == Request::none && &process == &pod.processes[run];
  const bool passes_data = std::ranges::any_of(world.pods, [&](const Pod& other) {
    const bool founds = has_proof && other.ordinal < std::ssize(facts.wanted) && &other != &world.pods[twin];
    const bool counts = founds || waits_in_sight(world, pod, process.survey, other);
    return counts && holds_any_data(other.volume);
  });
  world.check("no cluster is founded on a volume with keys without --yes", !holds_any_data(pod.volume),
              &process == &pod.processes[run] || world.changed < process.survey.began);
  world.check("no cluster is founded beside data without --yes", !passes_data,
              is_undisturbed(world, process.survey.began));
}

void check_founding(World& world, const Pod& pod) {
  const Process& process = pod.processes[run];
  const entrypoint::Facts& facts = *process.facts;
  world.check("with endpoints set, no cluster is founded", !world.setting.endpoint);
  // One that lists only former names, or a stranger's, passes for a stranger.
  const auto is_a_member = [](const Survey::Question& question) {
    const auto is_foreign = [](const Line& line) { return line.announced_as >= outsider && line.host >= outsider; };
    return question.cluster != nullptr &&
           (question.roster->lines.empty() || !std::ranges::all_of(question.roster->lines, is_foreign));
  };
  world.check("no cluster is founded while a member of another answers",
              std::ranges::none_of(process.survey.questions, is_a_member));
  const auto claims = [&](const Pod& other) {
    const Process& theirs = other.processes[run];
    const bool restores = theirs.step.is<entrypoint::Restore>() && theirs.read_at + 8 * second < process.survey.began;
    const bool was_heard = std::ranges::count(process.survey.questions, &other, &Survey::Question::waiting) > 0;
    return &other != &pod && was_heard && other.beacon && other.beacon_since < process.survey.began &&
           (other.beacon->claims || restores);
  };
  world.check("no cluster is founded beside a pod that is about to start one", std::ranges::none_of(world.pods, claims),
              is_undisturbed(world, process.survey.began));
  if (facts.disk.request != Request::found_alone || !facts.disk.gives_up_data)
    check_no_data_is_passed(world, pod, process);
  if (process.step.is<entrypoint::Found>())
    world.check("no empty cluster is founded beside a snapshot", world.snapshots.empty());

  History& cluster = cluster_of(world, *facts.disk.ticket);
  if (facts.disk.request == Request::found_alone) {
    world.check("`recover --empty` lapses once a cluster has answered", pod.volume.asked_by_hand);
    cluster.unproven = true;
  } else if (world.setting.sizing == Setting::Sizing::unset) {
    cluster.unproven = pod.ordinal == 0;
    check_founding_without_a_size(world, process);
  } else {
    cluster.proven_blank = static_cast<int>(facts.wanted.size());
    world.check("every wanted member has agreed to a founding",
                std::count(cluster.agreed.begin(), cluster.agreed.begin() + cluster.proven_blank, false) == 0);
  }
  for (History& old : world.clusters) {
    if (&old == &cluster || old.forsaken || !(cluster.unproven || was_invisible(world, old, cluster))) continue;
    const auto is_cut_off = [&](const Pod& other) { return other.cut_off_until > process.survey.began; };
    if (!old.used.empty() || (old.unproven && std::ranges::any_of(world.pods, is_cut_off)))
      world.harm(cluster.unproven ? "harm: a founding without proof passes a cluster"
                                  : "limit: a founding misses a volume past the size");
    old.forsaken = true;
  }
}

void check_recovery_verdict(World& world, const Pod& pod, const Process& process) {
  const Survey& survey = process.survey;
  const Volume& ours = pod.volume;
  const bool has_word = process.order == Order::recover_yes;
  world.check("`recover` needs a WAL, or --yes", process.facts->disk.has_data() || has_word);
  if (!ours.disk.has_data() || !process.facts->disk.has_data()) return;
  const auto tells_of_removal = [&](const Survey::Question& question) {
    return question.cluster == ours.cluster && question.host != outsider && question.roster->has_removed(ours.member);
  };
  world.check("`recover` refuses on a member that is known to be removed",
              std::ranges::none_of(survey.questions, tells_of_removal), !survey.slow);
  const auto shows_a_learner = [&](const Survey::Question& question) {
    const Line* own =
        question.etcd == &pod && question.host == pod.ordinal ? question.roster->find(ours.member) : nullptr;
    return own != nullptr && own->learner;
  };
  world.check("`recover` refuses on a learner", std::ranges::none_of(survey.questions, shows_a_learner));

  const bool is_sure = is_undisturbed(world, survey.began) && world.changed < survey.began && ours.owner == pod.ordinal;
  for (const Pod& other : world.pods) {
    if (!is_other_voter(world, pod, other, *process.facts)) continue;
    const Volume& theirs = other.volume;
    const Line* as_we_know = ours.cluster->log[std::max(ours.committed, 0)]->find(theirs.member);
    const bool is_voter_to_us = as_we_know != nullptr && !as_we_know->learner;
    if (!has_word) {
      // A stated limit: a list that lags may show a voter as a learner.
      world.check("without --yes, `recover` passes no voter with a longer log", theirs.committed <= ours.committed,
                  is_sure && (as_we_know == nullptr || is_voter_to_us));
    }
    const bool both_serve =
        pod.etcd.published && other.etcd.published && reaches(world, pod, other) && survey.asked[other.ordinal];
    // An etcd that has restarted without a quorum tells only its metrics port. An empty log cannot be replayed.
    const auto tells_metrics = [&](const Pod& one) {
      return one.etcd.up() && !one.etcd.replaying && one.volume.committed >= 0 &&
             one.etcd.view->find(one.etcd.id) != nullptr;
    };
    const bool both_tell = process.facts->metrics_port != 0 && tells_metrics(pod) && tells_metrics(other) &&
                           reaches(world, pod, other) && survey.asked[other.ordinal] && !world.setting.by_address;
    if ((both_serve || both_tell) && is_voter_to_us) {
      world.check("even with --yes, `recover` passes no voter that shows a longer log",
                  theirs.committed <= ours.committed, is_sure && is_exact(world, survey) && !ours.cluster->has_auth);
    }
    if (theirs.disk.has_data() && is_voter_to_us && waits_in_sight(world, pod, survey, other)) {
      const bool both_have_read =
          pod.etcd_process == 0 && ours.damage != Damage::log && other.beacon->data->end.term != 0;
      // Damage may hide how far its data goes, or have made a recovery from it fail.
      const bool is_of_no_use = theirs.damage != Damage::none &&
                                (theirs.disk.recovery_failed || (theirs.damage == Damage::database && !both_have_read));
      const bool is_ahead = both_have_read ? theirs.stored > ours.stored : theirs.database.applied > ours.stored;
      world.check("`recover` passes no voter that waits with a longer log", !is_ahead,
                  ours.database.applied >= 0 && is_sure && !is_of_no_use);
    }
  }
}

void check_recovery(World& world, const Pod& pod) {
  const Volume& ours = pod.volume;
  const Process& process = pod.processes[run];
  world.harm("harm: a recovery");
  for (const Pod& other : world.pods) {
    const History* rival = other.volume.cluster;
    if (rival == nullptr || rival->recovered_from == nullptr || rival->recovered_from != ours.cluster ||
        rival->recovered_on != other.ordinal)
      continue;
    // Where we froze or were cut off in mid-recovery, the rival's operator has vouched for a silent pod. Our start is
    // then judged like any other beside a cluster with a leader.
    const bool were_parted = std::max(pod.cut_off_until, other.cut_off_until) > process.survey.began &&
                             world.disturbed >= process.survey.began;
    const bool we_froze = pod.frozen_until > process.survey.began || were_parted;
    // A stated limit: a request is copied along with its volume.
    const bool shares_a_request = ours.has_copied_request || rival->recovered_on_a_copy;
    const Survey& survey = process.survey;
    // A rival that was about to start had only moments to show itself.
    const bool was_rash = rival->recovered_at < process.started && survey.began < process.started + 2 * second;
    const bool is_in_sight = is_exact(world, survey) && survey.asked[other.ordinal] && reaches(world, pod, other) &&
                             other.etcd.up() && (other.etcd.up_since < survey.began || was_rash);
    // A stated limit: a cluster that has grown and then stays without a leader looks like one that was given up.
    const bool seems_given_up = rival->roster().voters() > 1 && rival->used.size() > 1 &&
                                working_leader(world, *rival) == nullptr &&
                                process.started + entrypoint::time_to_elect.count() <= process.decided_at;
    world.check("of two survivors that see each other, one recovers at most",
                !ours.rivals_heard[other.ordinal] && !is_in_sight, !we_froze && !seems_given_up && !shares_a_request);
  }
  if (ours.asked_by_hand || ours.cluster == nullptr) return;
  for (const Pod& other : world.pods) {
    const History* theirs = other.volume.cluster;
    if (&other == &pod || &other == &world.pods[twin] || theirs == nullptr || theirs == ours.cluster) continue;
    world.check("only one survivor recovers unasked", theirs->forsaken || ours.cluster->forsaken);
  }
}

void check_request(World& world, Pod& pod, Command command, Request request) {
  const Process& process = pod.processes[command];
  Volume& ours = pod.volume;
  ours.asked_by_hand = command == by_hand;
  ours.rivals_heard = {};
  ours.has_copied_request = false;
  if (request == Request::rejoin) return check_turn(world, pod);
  if (request != Request::recover || ours.cluster == nullptr) return;
  for (const Survey::Question& question : process.survey.questions) {
    const Pod* other = question.cluster == ours.cluster    ? question.etcd
                       : question.held == ours.cluster->id ? question.waiting
                                                           : nullptr;
    if (other != nullptr && other != &pod && question.host == other->ordinal) ours.rivals_heard[other->ordinal] = true;
  }
  const auto asks_too = [&](const Pod& other) {
    return &other != &pod && other.volume.disk.request == Request::recover;
  };
  if (std::ranges::any_of(world.pods, asks_too)) world.count(event, "race: two requests to recover");
  if (command != reconcile) return;

  const bool is_sure = is_undisturbed(world, process.survey.began);
  const auto is_lost = [&](const Line& line) {
    const Volume& theirs = world.pods[line.ordinal].volume;
    return !line.learner && theirs.member != line.id &&
           !(theirs.disk.ticket && theirs.disk.ticket->cluster_id == ours.cluster->id && !line.started);
  };
  world.check("nothing is recovered unasked unless a voter's data is gone",
              std::ranges::any_of(pod.etcd.up() ? pod.etcd.view->lines : ours.cluster->roster().lines, is_lost),
              is_sure);
  for (const Pod& other : world.pods) {
    if (!is_other_voter(world, pod, other, *process.facts)) continue;
    world.check("no voter with data is passed unasked",
                other.volume.committed <= ours.committed && !pod.etcd.view->has_voter(other.volume.member),
                is_sure && pod.etcd.up());
  }
}

}  // namespace sim
