// No step costs the quorum, or a sound member its place.

#include "sim/network.h"
#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {
namespace {

bool heard(const Process& process, Id member) {
  return std::ranges::find(process.facts->peers, member, &entrypoint::Peer::member_id) != process.facts->peers.end();
}

bool holds_member(const Pod& pod, const History& cluster, Id member) {
  const auto& ticket = pod.volume.disk.ticket;
  if (pod.volume.cluster != nullptr) return pod.volume.cluster == &cluster && pod.volume.member == member;
  return ticket && entrypoint::entry_with_id(ticket->members, member) != nullptr;
}

// A stated limit: these voters answer a survey, but some of them have no link to the leader, and have not noticed.
bool has_quorum_but_for_its_links(const World& world, const History& cluster) {
  return std::ranges::count_if(world.pods, [&](const Pod& pod) {
           return pod.etcd.up() && pod.etcd.cluster == &cluster && cluster.roster().has_voter(pod.etcd.id) &&
                  reaches(world, *cluster.leader, pod);
         }) >= cluster.roster().quorum();
}

// The last moment at which the size was not zero, and left this ordinal out.
Time last_unwanted(const World& world, int ordinal) {
  Time until = world.now;
  for (auto size = world.sizes.rbegin(); size != world.sizes.rend(); until = size++->first) {
    if (size->second != 0 && ordinal >= size->second) return until;
  }
  return -never;
}

void check_right_to_remove(World& world, const Pod& pod, Command command, const History& cluster, const Line& line) {
  const Process& process = pod.processes[command];
  const Time began = process.survey.began;
  if (command == by_hand)
    return world.check("`remove` takes only the member named",
                       line.ordinal == process.target || line.host == process.target);
  // A learner of anybody's is cleared from the only slot by the joiner that needs it.
  world.check("an outside member leaves only by `remove`",
              line.ordinal != outsider || (command == run && line.learner));
  const Time unwanted = last_unwanted(world, line.ordinal);
  if (world.setting.sizing != Setting::Sizing::unset && unwanted >= began - second) return;
  if (holds_member(world.pods[twin], cluster, line.id))
    world.check("a member that answers under our name is not removed", !heard(process, line.id));
  const Pod& owner = world.pods[line.ordinal];
  if (!holds_member(owner, cluster, line.id)) return;
  if (owner.volume.cluster == nullptr && &owner == &pod && command == run) return;  // a ticket that came too late

  // A stated limit: under a stale size, a silent member is not told from a leftover unless it was seen to come.
  const bool is_size_stale = world.setting.sizing == Setting::Sizing::replicas && unwanted >= began - 150 * second;
  const bool is_excused =
      is_size_stale && (command == leave || (line.added <= process.watching_since && !heard(process, line.id)));
  const auto last_heard = process.last_heard.find(line.id);
  const Time silent_since = std::max(line.added, last_heard == process.last_heard.end() ? 0 : last_heard->second);
  const bool is_abandoned = silent_since + 60 * second <= world.now &&
                            (line.learner || !line.started || std::max(line.started_at, cluster.last_change) >= began);
  world.check("a wanted member whose disk holds its ID is removed only if it is abandoned", is_abandoned, !is_excused);
}

void check_removal(World& world, const Pod& pod, Command command, const History& cluster, const Line& line) {
  const Process& process = pod.processes[command];
  if (&pod == &world.pods[twin]) {
    const Pod& successor = world.pods[pod.ordinal];
    const bool was_there = successor.exists() && successor.created < process.survey.began;
    return world.check("two processes with one name do not remove each other in turn",
                       !was_there || !holds_member(successor, cluster, line.id),
                       !process.survey.lossy && has_true_names(world, process.survey));
  }
  if (!is_replacement(process.step)) check_right_to_remove(world, pod, command, cluster, line);
  if (line.learner) return;
  const bool is_sure = is_still_exact(world, process.survey) && !holds_member(world.pods[twin], cluster, line.id);
  // Such a call hangs, and takes effect whenever the quorum is back.
  const int voters = cluster.roster().voters();
  world.check("no removal is sent that needs the vote of a blank disk", voters != 2 || command != run,
              std::ranges::all_of(process.survey.questions, [&](const auto& one) {
                return one.cluster != &cluster || one.roster->voters() == voters;
              }));
  const Pod* leader = working_leader(world, cluster);
  if (leader == nullptr) return;
  world.check("no removal is sent that would cost the quorum",
              linked_voters(world, *leader, line.id) >= (voters - 1) / 2 + 1, is_sure);
  if (leader->version >= etcd_3_3 && leader->etcd.published)
    world.check("a leader hands over before it is removed", leader->etcd.id != line.id, is_sure);
}

void check_promotion(World& world, const Pod& pod, Command command, const History& cluster, const Line& line) {
  const Pod* leader = working_leader(world, cluster);
  const Pod& learner = world.pods[line.ordinal];
  if (!line.learner || leader == nullptr ||
      linked_voters(world, *leader, line.id) >= (cluster.roster().voters() + 1) / 2 + 1)
    return;
  const bool follows = learner.etcd.id == line.id && learner.etcd.leader != 0 && learner.etcd.term == leader->etcd.term;
  world.check("a learner that the quorum will need is promoted only while it follows the leader", follows,
              is_still_exact(world, pod.processes[command].survey) && !world.pods[twin].exists() &&
                  (learner.etcd.published || !learner.etcd.up() || command == promote));
}

}  // namespace

void check_call(World& world, Pod& pod, Command command, Change change, Id member, Host contact) {
  const Process& process = pod.processes[command];
  const auto peer =
      std::ranges::find(process.facts->peers, member_at(contact).client_url, &entrypoint::Peer::client_url);
  const auto found = std::ranges::find(world.clusters, peer->cluster_id, &History::id);
  world.check("no call goes to a stranger", found != world.clusters.end());
  const History& cluster = *found;
  const bool is_sure = is_still_exact(world, process.survey);
  if (is_replacement(process.step)) {
    check_replacement_of_divergence(world, pod, cluster, member);
  } else if (command == reconcile) {
    world.check("only the leader reconciles", cluster.leader == &pod, is_sure);
  }
  const Line* line = cluster.roster().find(member);
  if (change == Change::add_voter || change == Change::add_learner) {
    world.check("no member is added for an etcd that is too old to start", pod.version >= cluster.version.line(),
                is_sure);
    world.check("no member is added for a full volume", pod.full_until <= world.now,
                is_undisturbed(world, process.survey.began));
  }
  if (change == Change::add_voter) {
    world.check("members join as learners", world.setting.first_image < etcd_3_4);
    const auto is_down = [&](const Line& one) {
      return !one.learner && world.pods[one.ordinal].etcd.id != one.id && !heard(process, one.id);
    };
    world.check("no voter is added while another is down", std::ranges::none_of(cluster.roster().lines, is_down),
                is_sure);
    // etcd judges an add by the list of the member that takes it, which may be the endpoint.
    const auto is_current = [&](const Survey::Question& one) { return one.roster == &cluster.roster(); };
    const auto is_stale_endpoint = [&](const Survey::Question& one) {
      return one.host == outsider && one.cluster == &cluster && one.roster->voters() != cluster.roster().voters();
    };
    if (world.setting.endpoint) {
      world.check("no voter is added while the endpoint shows an old list",
                  std::ranges::none_of(process.survey.questions, is_stale_endpoint) ||
                      world.pods[outsider].etcd.view == &cluster.roster(),
                  std::ranges::any_of(process.survey.questions, is_current));
    }
  }
  if (change == Change::add_learner)
    world.check("no learner joins a cluster that is too old for it", cluster.version >= etcd_3_4);
  if (line == nullptr) return;
  if (change == Change::remove) check_removal(world, pod, command, cluster, *line);
  if (change == Change::promote) check_promotion(world, pod, command, cluster, *line);
  if (change == Change::update_url) world.check("a learner's URL is never updated", !line->learner);
}

void check_change(World& world, const Call& call) {
  constexpr const char* promise = "no change that commits costs the quorum";
  const History& cluster = *call.accepted_by;
  const bool is_second_voter = call.change == Change::add_voter && cluster.roster().voters() == 2;
  if (is_second_voter || has_quorum(world, *cluster.leader, cluster.roster())) return world.check(promise, true);
  const auto was_stopped = [&](const Pod& pod) {
    return pod.volume.member == call.member && pod.stopped + time_to_notice >= call.survey_began;
  };
  // Stated limits. The first is that etcd cannot make a change depend on the list that it was judged by.
  const char* excuse = cluster.last_change >= call.survey_began    ? "limit: two changes cross"
                       : !is_undisturbed(world, call.survey_began) ? "excuse: a fault crosses a change"
                       : call.change == Change::promote && std::ranges::any_of(world.pods, was_stopped)
                           ? "limit: a learner is stopped as it is promoted"
                       : has_quorum_but_for_its_links(world, cluster)
                           ? "limit: a voter has lost its link to the leader unawares"
                           : nullptr;
  world.check(promise, false, excuse == nullptr);
  // Two adds of voters that both lose their replies leave no ticket to start on, and a `rejoin` leaves no data.
  const bool are_two_adds = call.change == Change::add_voter && cluster.last_add >= call.survey_began;
  const auto has_rejoined = [&](const Line& line) {
    return !line.learner && line.started && !holds_member(world.pods[line.ordinal], cluster, line.id);
  };
  const bool is_for_good = are_two_adds || std::ranges::any_of(cluster.roster().lines, has_rejoined);
  is_for_good ? world.harm(excuse) : world.count(event, excuse);
}

void check_stop(World& world, const Pod& pod) {
  const Process& process = pod.processes[leave];
  const bool is_scaled_to_zero = world.size_at(process.survey.began - second) == 0 ||
                                 (process.facts->sizing == entrypoint::Sizing::known && process.facts->wanted.empty());
  if (!pod.etcd.published || is_scaled_to_zero) return;
  const History& cluster = *pod.etcd.cluster;
  const Pod* leader = working_leader(world, cluster);
  if (leader == nullptr || !linked(world, pod, *leader) || cluster.roster().voters() < 3 ||
      !cluster.roster().has_voter(pod.etcd.id))
    return;
  const bool all_serve = std::ranges::all_of(world.pods, [&](const Pod& other) {
    return !linked(world, *leader, other) || (other.etcd.published && other.etcd.leader == leader->etcd.id);
  });
  // A twin votes, but no name leads to it.
  world.check("`leave` holds up a stop that would cost the quorum",
              linked_voters(world, *leader, pod.etcd.id) >= cluster.roster().quorum(),
              all_serve && !world.pods[twin].etcd.up() && is_still_exact(world, process.survey));
}

void check_rejoin(World& world, const Pod& pod, const Process& process, const char* promise) {
  const auto can_spare_it = [&](const History& cluster) {
    const Pod* leader = working_leader(world, cluster);
    return leader != nullptr &&
           linked_voters(world, *leader, pod.volume.is_copy ? 0 : pod.volume.member) >= cluster.roster().quorum();
  };
  // A stated limit: a removal may take the leader or a voter, which the others do not notice at once; and a promotion
  // may make a voter of this member.
  const bool crosses_a_change = std::ranges::any_of(process.survey.questions, [&](const Survey::Question& question) {
    if (question.cluster == nullptr) return false;
    const Line* own = question.roster->find(pod.volume.member);
    const bool was_promoted = own != nullptr && own->learner && question.cluster->last_change >= process.survey.began;
    return was_promoted || question.cluster->last_removal + time_to_notice >= process.survey.began;
  });
  // A stated limit: one that has missed its promotion holds no election, and so never notices that its leader is gone.
  const bool one_missed_its_promotion = std::ranges::any_of(world.pods, [&](const Pod& other) {
    return other.etcd.published && other.etcd.cluster == pod.volume.cluster && other.deaf_until > world.now &&
           !other.etcd.view->has_voter(other.etcd.id) && other.etcd.cluster->roster().has_voter(other.etcd.id);
  });
  const bool is_spared = std::ranges::any_of(world.clusters, can_spare_it);
  world.check(promise, is_spared, is_exact(world, process.survey) && !crosses_a_change && !one_missed_its_promotion);
  if (!is_spared && crosses_a_change) world.count(event, "limit: `rejoin` crosses a change");
}

void check_turn(World& world, const Pod& pod) {
  const Process& process = pod.processes[by_hand];
  if (!pod.etcd.up() || !pod.etcd.cluster->roster().has_voter(pod.etcd.id)) return;
  const History& cluster = *pod.etcd.cluster;
  // A stated limit: the turn is a lease, which takes a call to another voter.
  const auto takes_calls = [&](const entrypoint::Peer& peer) {
    return !peer.client_url.empty() && peer.member_id != pod.etcd.id;
  };
  if (std::ranges::none_of(process.facts->peers, takes_calls)) {
    world.disturbed = world.now;
    world.count(event, "limit: `rejoin` finds nobody to grant its turn");
  }
  const Pod& leader = cluster.leader != nullptr ? *cluster.leader : pod;
  const auto is_of_another = [&](const Survey::Question& question) {
    return question.cluster != nullptr && question.cluster != &cluster;
  };
  const auto is_about_to_stop = [&](const Pod& other) {
    return &other != &pod && other.volume.disk.request == entrypoint::Request::rejoin && linked(world, leader, other) &&
           cluster.roster().has_voter(other.etcd.id) && other.to_stop == other.etcd_process;
  };
  // Another `rejoin` is no excuse, and nor is a lost answer.
  const bool is_sure = std::max(world.disturbed, cluster.last_change) + time_to_notice < process.started &&
                       std::ranges::none_of(process.survey.questions, is_of_another);
  world.check("two `rejoin`s do not cost the quorum",
              linked_voters(world, leader, pod.etcd.id) - std::ranges::count_if(world.pods, is_about_to_stop) >=
                  cluster.roster().quorum(),
              is_sure);
}

}  // namespace sim
