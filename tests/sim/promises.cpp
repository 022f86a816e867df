#include "sim/promises.h"

#include <algorithm>

#include "sim/boot.h"
#include "sim/network.h"
#include "sim/raft.h"
#include "sim/volume.h"

namespace sim {
namespace {

using entrypoint::Request;

constexpr Time time_to_notice = 2500;  // an election time-out, in which members still name a leader that is gone

// No look can allow for a fault that strikes after it, or so shortly before it that etcd has not noticed.
bool undisturbed(const World& world, Time look_began) {
  return std::max(world.disturbed, world.requested) + time_to_notice < look_began;
}

bool hears_all(const World& world, const Look& look) {
  return !look.slow && world.dns_down_until <= look.began &&
         std::ranges::none_of(world.dns, [&](const DnsRecord& record) { return record.stale_until > look.began; });
}

// Whether the survey shows the world as it is, as far as its pod can reach.
bool is_exact(const World& world, const Look& look) { return hears_all(world, look) && undisturbed(world, look.began); }

bool is_still_exact(const World& world, const Look& look) {
  return is_exact(world, look) && world.changed < look.began;
}

bool heard(const Process& process, Id member) {
  return std::ranges::find(process.facts.peers, member, &entrypoint::Peer::member_id) != process.facts.peers.end();
}

bool holds_entry(const Pod& pod, const History& cluster, Id member) {
  const auto& ticket = pod.volume.disk.ticket;
  if (pod.volume.cluster != nullptr) return pod.volume.cluster == &cluster && pod.volume.member == member;
  return ticket && std::ranges::find(ticket->members, member, &entrypoint::MemberEntry::id) != ticket->members.end();
}

int linked_voters(const World& world, const Pod& from, Id without) {
  return static_cast<int>(std::ranges::count_if(from.etcd.cluster->roster().lines, [&](const Line& line) {
    return !line.learner && line.id != without && linked_member(world, from, line.id) != nullptr;
  }));
}

// A stated limit: these voters answer a survey, but some of them and the leader have only old addresses of each other.
bool has_quorum_but_for_stale_names(const World& world, const History& cluster) {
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

// Whether this pod has shown its beacon to that look for certain.
bool waits_in_sight(const World& world, const Pod& from, const Look& look, const Pod& other) {
  return &other != &from && &other != &world.pods[twin] && other.beacon && other.beacon_since < look.began &&
         is_exact(world, look) && look.asked[other.ordinal] && reaches(world, from, other);
}

// One cluster

void check_no_data_is_passed(const World& world, const Pod& pod, const Process& process) {
  const bool proven = process.facts.sizing == entrypoint::Sizing::known && process.step.action == Action::found &&
                      process.facts.disk.request != Request::found_alone && undisturbed(world, process.look.began);
  for (const Pod& other : world.pods) {
    const bool founds = proven && other.ordinal < std::ssize(process.facts.wanted) && &other != &world.pods[twin];
    const bool counts =
        (&other == &pod && pod.etcd.stage == Etcd::Stage::off && undisturbed(world, process.look.began)) || founds ||
        waits_in_sight(world, pod, process.look, other);
    require(!counts || !holds_any_data(other.volume), "no cluster is founded beside data without --yes");
  }
}

// The stated limit: a founding does not see a volume past its size, nor a pod that Kubernetes has forgotten.
bool was_invisible(const World& world, const History& old, const History& founded) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    const auto& ticket = pod.volume.disk.ticket;
    const bool belongs = pod.volume.cluster == &old || (ticket && ticket->cluster_id == old.id);
    return belongs && (&pod == &world.pods[twin] || pod.ordinal >= founded.proven_blank);
  });
}

void check_founding(World& world, const Pod& pod, const Process& process) {
  require(!world.setting.endpoint, "with endpoints set, no cluster is founded");
  // One that lists only former names passes for a stranger.
  const auto is_a_member = [](const Look::Question& question) {
    return question.cluster != nullptr &&
           (question.lender->lines.empty() ||
            !std::ranges::all_of(question.lender->lines, is_former, &Line::announced_as));
  };
  require(std::ranges::none_of(process.look.questions, is_a_member),
          "no cluster is founded while a member of another answers");
  if (process.facts.disk.request != Request::found_alone || !process.facts.disk.gives_up_data)
    check_no_data_is_passed(world, pod, process);
  History& cluster = cluster_of(world, process.step.ticket);
  if (process.facts.disk.request == Request::found_alone) {
    require(pod.volume.asked_by_hand, "`recover --empty` lapses once a cluster has answered");
    cluster.unproven = true;
  } else if (world.setting.sizing == Setting::Sizing::unset) {
    cluster.unproven = pod.ordinal == 0;
    const Time in_every_cache = std::max(process.started, process.look.began - 31 * second);
    for (int ordinal = 0; ordinal < most_members; ++ordinal) {
      const Etcd& etcd = world.pods[ordinal].etcd;
      require(!etcd.up() || etcd.up_since > in_every_cache, "no cluster is founded beside a member that kept running");
    }
  } else {
    cluster.proven_blank = static_cast<int>(process.facts.wanted.size());
  }
  for (History& old : world.clusters) {
    if (&old == &cluster || old.forsaken || !(cluster.unproven || was_invisible(world, old, cluster))) continue;
    if (!cluster.unproven && !old.used.empty()) world.count("limit: a founding misses a volume past the size");
    old.forsaken = true;
  }
}

// The leaders that an exact look is sure to hear, other than those of one cluster.
int leaders_in_sight(const World& world, const Pod& pod, const Look& look, const History* besides = nullptr) {
  if (!is_exact(world, look)) return 0;
  return static_cast<int>(std::count_if(world.pods.begin(), world.pods.begin() + most_members, [&](const Pod& other) {
    return other.etcd.published && other.etcd.cluster != besides && look.asked[other.ordinal] &&
           reaches(world, pod, other) && working_leader(world, *other.etcd.cluster) == &other;
  }));
}

bool has_namesake(const World& world, const Pod& pod) {
  return world.pods[twin].exists() && world.pods[twin].ordinal == pod.ordinal;
}

void check_add(const World& world, const Pod& pod, const Process& process) {
  require(leaders_in_sight(world, pod, process.look) < 2, "a blank pod takes no side between two clusters");
  const Time lag = world.setting.sizing == Setting::Sizing::statefulset ? second : never / 2;
  const bool was_wanted = std::ranges::any_of(world.sizes, [&](const auto& size) {
    return pod.ordinal < world.size_at(std::max(size.first, process.look.began - lag));
  });
  require(was_wanted, "a pod past the wanted size takes no seat");
}

bool is_listed_at_an_old_address(const Volume& volume) {
  const Database& database = volume.database;
  const Line* line = database.applied < 0 ? nullptr : database.cluster->log[database.applied]->find(volume.member);
  return line != nullptr && !is_name(line->host);
}

void check_restart(const World& world, const Pod& pod, const Process& process) {
  const bool beside_another = std::ranges::any_of(process.look.questions, [&](const auto& question) {
    return question.cluster != nullptr && question.cluster != pod.volume.cluster;
  });
  const bool asked = process.facts.disk.request != Request::none;
  require(process.step.action != Action::wait || beside_another || asked || is_listed_at_an_old_address(pod.volume) ||
              pod.volume.owner != pod.ordinal || has_namesake(world, pod),
          "a member with data does not wait for its peers");
  require(process.step.action != Action::restart || leaders_in_sight(world, pod, process.look, pod.volume.cluster) == 0,
          "a member does not start beside another cluster's leader");
}

// No step costs the quorum, or a member entry

void check_right_to_remove(const World& world, const Pod& pod, Command command, const History& cluster,
                           const Line& line) {
  const Process& process = pod.processes[command];
  if (command == by_hand) return require(line.ordinal == process.target, "`remove` takes only the member named");
  const bool abandoned = !heard(process, line.id) && line.added + 60 * second <= world.now;
  if (line.ordinal == outsider) return require(false, "an outside member leaves only by `remove`");

  const Time unwanted = last_unwanted(world, line.ordinal);
  if (world.setting.sizing != Setting::Sizing::unset && unwanted >= process.look.began - second) return;
  if (world.setting.sizing == Setting::Sizing::replicas && unwanted >= process.look.began - 150 * second) {
    // A stated limit: under a stale size, a silent member entry is not told from a leftover unless it was seen to come.
    const bool seen_to_come = line.added > process.watching_since;
    if (command == leave || (!seen_to_come && !heard(process, line.id))) return;
  }
  if (holds_entry(world.pods[twin], cluster, line.id)) {
    require(!heard(process, line.id), "a member that answers under our name keeps its seat");
  }
  const Pod& owner = world.pods[line.ordinal];
  if (!holds_entry(owner, cluster, line.id)) return;
  if (owner.volume.cluster == nullptr && &owner == &pod && command == run) return;  // a ticket that came too late
  require(abandoned && (line.learner || !line.started || line.started_at >= process.look.began),
          "a wanted member keeps the seat that its disk holds");
}

void check_removal(const World& world, const Pod& pod, Command command, const History& cluster) {
  const Process& process = pod.processes[command];
  const Line* line = cluster.roster().find(process.step.member);
  if (line == nullptr) return;
  if (&pod == &world.pods[twin]) {
    const Pod& successor = world.pods[pod.ordinal];
    const bool is_published =
        successor.exists() && successor.created < process.look.began && hears_all(world, process.look);
    return require(!is_published || !holds_entry(successor, cluster, line->id),
                   "two processes with one name do not remove each other in turn");
  }
  check_right_to_remove(world, pod, command, cluster, *line);

  const Pod* leader = working_leader(world, cluster);
  if (holds_entry(world.pods[twin], cluster, line->id)) return;  // unseen, so only etcd can know that it votes
  if (line->learner || leader == nullptr || !is_still_exact(world, process.look)) return;
  require(linked_voters(world, *leader, line->id) >= (cluster.roster().voters() - 1) / 2 + 1,
          "no removal is sent that would cost the quorum");
  require(leader->etcd.id != line->id || leader->version < etcd_3_3 || !leader->etcd.published,
          "a leader hands over before it is removed");
}

void check_stop(const World& world, const Pod& pod, const Process& process) {
  if (world.pods[twin].etcd.up()) return;  // it votes, but no name leads to it
  if (!pod.etcd.published || !is_exact(world, process.look) || world.size_at(process.look.began - second) == 0) return;
  if (process.facts.sizing == entrypoint::Sizing::known && process.facts.wanted.empty()) return;
  const History& cluster = *pod.etcd.cluster;
  const Pod* leader = working_leader(world, cluster);
  if (leader == nullptr || !linked(world, pod, *leader) || cluster.roster().voters() < 3) return;
  const bool all_serve = std::ranges::all_of(world.pods, [&](const Pod& other) {
    return !linked(world, *leader, other) || (other.etcd.published && other.etcd.leader == leader->etcd.id);
  });
  require(!all_serve || linked_voters(world, *leader, pod.etcd.id) >= cluster.roster().quorum(),
          "`leave` holds up a stop that would cost the quorum");
}

// Requests

void check_rejoin(World& world, const Pod& pod, const Process& process) {
  const auto can_spare_it = [&](const History& cluster) {
    const Pod* leader = working_leader(world, cluster);
    return leader != nullptr &&
           linked_voters(world, *leader, pod.volume.is_copy ? 0 : pod.volume.member) >= cluster.roster().quorum();
  };
  if (!is_exact(world, process.look) || std::ranges::any_of(world.clusters, can_spare_it)) return;
  // A stated limit: a removal may take the leader or a voter, which the others do not notice at once.
  const auto shows_one_too_many = [&](const Look::Question& question) {
    return question.cluster != nullptr && question.cluster->last_removal + time_to_notice >= process.look.began;
  };
  require(std::ranges::any_of(process.look.questions, shows_one_too_many),
          "`rejoin` needs a cluster that has a quorum without this member");
  world.count("limit: `rejoin` crosses a removal");
}

void check_leader_is_respected(const World& world, const Pod& pod, const Process& process) {
  require(leaders_in_sight(world, pod, process.look) == 0, "nothing is recovered beside a leader that answers");
}

void check_recovery_verdict(const World& world, const Pod& pod, const Process& process) {
  check_leader_is_respected(world, pod, process);
  if (process.look.slow) return;
  const Volume& ours = pod.volume;
  require(process.facts.disk.has_data() || process.order == Order::recover_yes, "`recover` needs data, or --yes");
  if (!ours.disk.has_data()) return;
  for (const Look::Question& question : process.look.questions) {
    require(question.cluster != ours.cluster || question.host == outsider || !question.lender->has_removed(ours.member),
            "`recover` refuses on a member that is known to be removed");
  }
  if (pod.etcd.up() && pod.etcd.applied >= 0 && !pod.etcd.replaying) {
    const Line* own = pod.etcd.view->find(ours.member);
    require(own == nullptr || !own->learner, "`recover` refuses on a learner");
  }
  if (!is_exact(world, process.look)) return;
  for (const Pod& other : world.pods) {
    const Database& theirs = other.volume.database;
    const bool is_ahead = other.volume.disk.has_data() && theirs.cluster == ours.cluster &&
                          theirs.applied > ours.committed && ours.database.applied >= 0 &&
                          ours.cluster->log[ours.database.applied]->has_voter(other.volume.member);
    require(!is_ahead || !waits_in_sight(world, pod, process.look, other),
            "`recover` passes no voter that waits with a longer log");
    if (other.volume.cluster != ours.cluster || other.volume.committed <= ours.committed) continue;
    if (!ours.cluster->log[std::max(ours.committed, 0)]->has_voter(other.volume.member)) continue;
    if (!ours.cluster->roster().has_voter(other.volume.member) || &other == &world.pods[twin]) continue;
    const bool comparable = pod.etcd.published && other.etcd.published && linked(world, pod, other);
    require(process.order == Order::recover_yes && !comparable, "`recover` passes no voter with a longer log");
  }
}

}  // namespace

void require(bool holds, const char* promise) {
  if (!holds) throw Broken{promise};
}

void give_data(World& world, Pod& pod, History& cluster, Id member) {
  for (History& old : world.clusters) {
    if (cluster.unproven && cluster.used.empty() && &old != &cluster) old.forsaken = true;
  }
  for (const Pod& other : world.pods) {
    const History* held = other.volume.cluster;
    require(held == nullptr || held == &cluster || held->forsaken || cluster.forsaken, "there is one cluster");
  }
  cluster.used.push_back(member);
  pod.volume.cluster = &cluster;
  pod.volume.owner = pod.ordinal;
  pod.volume.disk.member_id = pod.volume.member = member;
  pod.volume.disk.cluster_id = cluster.id;
  pod.volume.disk.content = Content::data;
}

void check_blank_start(World& world, const Pod& pod) {
  const History& cluster = *pod.etcd.cluster;
  const Id id = pod.etcd.id;
  if (std::ranges::find(cluster.used, id) == cluster.used.end()) return;
  const Roster& roster = cluster.roster();
  // A stated limit. Every quorum has a member that holds the later add, so this ID's vote can elect nobody.
  if (pod.etcd.misled && roster.has_removed(id)) return world.count("limit: etcd takes a removed ID from a stale peer");
  const bool other_has_all = std::ranges::all_of(world.pods, [&](const Pod& other) {
    const Volume& volume = other.volume;
    return volume.cluster != &cluster || volume.is_copy || !roster.has_voter(volume.member) ||
           volume.stored == cluster.last();
  });
  require(roster.voters() == 2 && roster.has_voter(id) && other_has_all,
          "a blank disk never starts under an ID that may have voted");
  world.count("limit: the second of two voters starts blank");
}

void check_start_on_data(World& world, const Pod& pod) {
  const Volume& volume = pod.volume;
  if (volume.owner == pod.ordinal) return;
  // A stated limit: nothing on such a volume says whose it is.
  const bool lists_it =
      volume.database.applied >= 0 && volume.cluster->log[volume.database.applied]->find(volume.member) != nullptr;
  require(!volume.had_record && !lists_it, "no etcd starts on another member's data");
  world.count("limit: a misplaced volume of format 1 does not list its member");
  throw Beyond{};
}

void check_set_aside(const World& world, const Pod& pod) {
  const Volume& volume = pod.volume;
  if (volume.cluster == nullptr || pod.processes[run].facts.disk.request == Request::rejoin) return;
  const History& cluster = *volume.cluster;
  if (cluster.roster().has_removed(volume.member)) return;
  const auto took_its_place = [&](const History& other) { return other.recovered_from == &cluster; };
  if (is_listed_at_an_old_address(volume) && std::ranges::any_of(world.clusters, took_its_place)) return;
  require(volume.is_copy, "data is set aside only after a removal, or if asked");
  const Pod& original = world.pods[volume.owner];
  const bool is_spare = working_leader(world, cluster) != nullptr && original.etcd.id == volume.member &&
                        original.volume.committed >= volume.committed;

  require(is_spare || !is_still_exact(world, pod.processes[run].look),
          "a copy is set aside only while its original runs with a quorum");
}

void check_recovery(const World& world, const Pod& pod) {
  const Volume& ours = pod.volume;
  for (const Pod& other : world.pods) {
    const History* rival = other.volume.cluster;
    if (rival == nullptr || rival->recovered_from == nullptr || rival->recovered_from != ours.cluster) continue;
    // We froze in mid-recovery for longer than a claim must stand, so the rival's operator vouched for a silent pod.
    // Our start is judged like any other beside a cluster with a leader.
    if (rival->recovered_at > pod.processes[run].look.began + 15 * second) continue;
    require(!ours.rivals_heard[rival->recovered_on] || rival->recovered_on != other.ordinal,
            "of two survivors that have seen each other, one recovers at most");
  }
  if (ours.asked_by_hand || ours.cluster == nullptr) return;
  require(world.harmed || world.setting.rough_network || !undisturbed(world, world.now - 60 * second),
          "nothing is recovered unasked while all goes well");
  const Roster& roster = ours.cluster->roster();
  for (const Pod& other : world.pods) {
    const Volume& volume = other.volume;
    if (&other == &pod || &other == &world.pods[twin] || volume.cluster == nullptr) continue;
    if (volume.cluster != ours.cluster) {
      require(volume.cluster->forsaken || ours.cluster->forsaken, "only one survivor recovers unasked");
    } else if (roster.has_voter(volume.member) && other.ordinal < std::ssize(pod.processes[reconcile].facts.wanted)) {
      require(volume.committed <= ours.committed, "no voter with a longer log is passed unasked");
    }
  }
}

void check_call(World& world, const Pod& pod, Command command, const History& cluster) {
  const Process& process = pod.processes[command];
  const Line* line = cluster.roster().find(process.step.member);
  require(command != reconcile || !is_still_exact(world, process.look) || cluster.leader == &pod,
          "only the leader reconciles");
  switch (process.step.action) {
    case Action::remove:
      return check_removal(world, pod, command, cluster);
    case Action::add_voter:
      require(pod.version >= cluster.version || !is_still_exact(world, process.look),
              "no seat is taken by an etcd that is too old to start");
      return require(world.setting.first_image < etcd_3_4, "members join as learners");
    case Action::add_learner:
      return require(cluster.version >= etcd_3_4, "no learner joins a cluster that is too old for it");
    case Action::update_url:
      return require(line == nullptr || !line->learner, "a learner's URL is never updated");
    default:
      return;
  }
}

void check_change(World& world, const Call& call) {
  const History& cluster = *call.accepted_by;
  if (has_quorum(world, *cluster.leader, cluster.roster())) return;
  if (call.action == Action::add_voter && cluster.roster().voters() == 2) return;
  // A stated limit: etcd cannot make a change depend on the list that it was judged by.
  if (cluster.last_change >= call.look_began) {
    // Two adds of voters that both lose their replies leave no ticket to start on.
    world.harmed = world.harmed || (call.action == Action::add_voter && cluster.last_add >= call.look_began);
    return world.count("limit: two changes cross");
  }
  if (!undisturbed(world, call.look_began)) return;
  const auto was_stopped = [&](const Pod& pod) {
    return pod.volume.member == call.member && pod.stopped + time_to_notice >= call.look_began;
  };
  if (call.action == Action::promote && std::ranges::any_of(world.pods, was_stopped)) {
    return world.count("limit: a learner is stopped as it is promoted");
  }
  require(has_quorum_but_for_stale_names(world, cluster), "no step costs the quorum");
  world.count("limit: stale names hide a voter from its leader");
}

void check_decision(World& world, Pod& pod, Command command) {
  const Process& process = pod.processes[command];
  const Action action = process.step.action;
  require(action != Action::wait || !process.step.reason.empty(), "waiting is explained");
  if (command == leave && action == Action::done) check_stop(world, pod, process);
  const bool rejoins = command == by_hand || process.facts.disk.request == Request::rejoin;
  if (rejoins && action == Action::set_aside) check_rejoin(world, pod, process);
  if (command == by_hand && action == Action::done) {
    if (process.order == Order::recover || process.order == Order::recover_yes)
      check_recovery_verdict(world, pod, process);
    if (process.order >= Order::recover_empty) check_leader_is_respected(world, pod, process);
    if (process.order == Order::recover_empty) check_no_data_is_passed(world, pod, process);
  }
  if (command != run) return;

  if (action == Action::found) check_founding(world, pod, process);
  if (action == Action::recover) check_leader_is_respected(world, pod, process);
  if (action == Action::add_learner || action == Action::add_voter) check_add(world, pod, process);
  if (process.facts.disk.has_data()) return check_restart(world, pod, process);
  const bool heard_a_member = std::ranges::any_of(process.look.questions, [](const auto& question) {
    return question.cluster != nullptr && question.host < most_members && question.lender->at(question.host) != nullptr;
  });
  const bool may_join = process.facts.sizing != entrypoint::Sizing::unanswered && !process.facts.past_wanted_size();
  if (process.facts.disk.request == Request::found_alone && heard_a_member && may_join &&
      action != Action::drop_request) {
    pod.volume.asked_by_hand = false;
  }
}

void check_request(World& world, Pod& pod, Command command, Request request) {
  const Process& process = pod.processes[command];
  Volume& volume = pod.volume;
  volume.rivals_heard = {};
  if (request == Request::recover && volume.cluster != nullptr) {
    for (std::size_t index = 0; index < process.look.questions.size(); ++index) {
      const Look::Question& question = process.look.questions[index];
      const auto& held = process.facts.peers[index].beacon.data;
      const Pod* other = pod_at(world, question.address);
      if (other == nullptr || other == &pod || question.host != other->ordinal) continue;
      volume.rivals_heard[other->ordinal] =
          question.cluster == volume.cluster || (held && held->cluster_id == volume.cluster->id);
    }
    const auto asks_too = [&](const Pod& other) {
      return &other != &pod && other.volume.disk.request == Request::recover;
    };
    if (std::ranges::any_of(world.pods, asks_too)) world.count("race: two requests to recover");
  }
  if (request != Request::rejoin || !pod.etcd.up()) return;
  // A stated limit: the turn is a lease, which takes a call to another voter.
  const auto takes_calls = [&](const entrypoint::Peer& peer) {
    return !peer.client_url.empty() && peer.member_id != pod.etcd.id;
  };
  if (std::ranges::none_of(process.facts.peers, takes_calls)) {
    world.disturbed = world.now;
    return world.count("limit: `rejoin` finds nobody to grant its turn");
  }
  // Another `rejoin` is no excuse.
  if (!hears_all(world, process.look)) return;
  const History& cluster = *pod.etcd.cluster;
  if (std::max(world.disturbed, cluster.last_change) + time_to_notice >= process.started ||
      !cluster.roster().has_voter(pod.etcd.id))
    return;
  const bool beside_another = std::ranges::any_of(process.look.questions, [&](const Look::Question& question) {
    return question.cluster != nullptr && question.cluster != &cluster;
  });
  require(beside_another || linked_voters(world, pod, pod.etcd.id) >= cluster.roster().quorum(),
          "two `rejoin`s do not cost the quorum");
}

void check_healthy(World& world, const Pod& pod) {
  // A stated limit: a copy or a namesake that no name leads to passes for the pod that is silent.
  constexpr const char* taken_for_another = "limit: `status` takes a second process for a silent pod";
  const Process& process = pod.processes[by_hand];
  if (!hears_all(world, process.look)) return;
  for (int ordinal = 0; ordinal < most_members; ++ordinal) {
    const Pod& other = world.pods[ordinal];
    const Etcd& etcd = other.etcd;
    const bool is_stood_in_for = has_namesake(world, other) && !(other.beacon && reaches(world, pod, other));
    if (is_stood_in_for && !etcd.published) {
      world.count(taken_for_another);
    } else if (ordinal < std::ssize(process.facts.wanted)) {
      require(etcd.published && etcd.leader != 0 && etcd.cluster->roster().has_voter(etcd.id),
              "`status` is not healthy while a wanted member is missing or unready");
      // A stated limit: only its own pod knows which URL a member should have, and `ready` goes by its own list.
      const Line* line = etcd.view->find(etcd.id);
      if (line == nullptr || line->learner || line->host != ordinal) {
        require(&other != &pod || etcd.applied < etcd.cluster->last(),
                "`status` is not healthy in a pod that is listed elsewhere");
        world.count("limit: `status` is ahead of `ready`");
      }
    }
    if (!etcd.published || !reaches(world, pod, other) || other.volume.owner == ordinal) continue;

    require(ordinal >= std::ssize(process.facts.wanted) && !reaches(world, pod, world.pods[other.volume.owner]),
            "`status` is not healthy while a member runs on another's data");
    world.count(taken_for_another);
  }
}

void check_readiness(const Pod& pod, const Step& verdict) {
  const Etcd& etcd = pod.etcd;
  require(verdict.action != Action::done || (etcd.published && etcd.leader != 0 && etcd.view->has_voter(etcd.id)),
          "only a voter that serves is ready");
}

}  // namespace sim
