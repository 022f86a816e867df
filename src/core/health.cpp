#include "core/health.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/describe.h"
#include "core/reconciling.h"
#include "core/removing.h"

namespace entrypoint {
namespace {

constexpr std::uint64_t worth_defragmenting = 100 << 20;

// The answer that has this member's status, if any.
const Peer* status_of(const Cluster& cluster, Id member) {
  const auto found = std::ranges::find_if(
      cluster.peers, [&](const Peer* peer) { return peer->member_id == member && peer->term != 0; });
  return found == cluster.peers.end() ? nullptr : *found;
}

std::string why_no_status(const Facts& facts, const Cluster& cluster, const Seat& seat) {
  for (const Peer* peer : cluster.peers) {
    if (peer->member_id == seat.id && !peer->error.empty()) return peer->error;
  }
  if (cluster.answers(seat.id)) return "its client port does not answer";
  if (seat_is(facts, seat, Presence::beacon)) return "its disk is blank";
  if (seat_is(facts, seat, Presence::etcd)) return "another etcd answers at its URL";
  for (const Peer& peer : facts.peers) {
    if (seat.has_peer_url(peer.url) && !peer.error.empty()) return peer.error;
  }
  return "no answer in time";
}

const char* role_of(const Cluster& cluster, const Seat& seat) {
  if (!seat.started()) return "unstarted";
  // Without its status, one that knows a leader might be the leader.
  if (!cluster.answers(seat.id) || (cluster.serves(seat.id) && status_of(cluster, seat.id) == nullptr)) {
    return "unreachable";
  }
  if (seat.learner) return "learner";
  return seat.id == cluster.leader ? "leader" : "follower";
}

MemberHealth examine(const Facts& facts, const Cluster& cluster, const Seat& seat, const Alarms& alarms) {
  MemberHealth member{.seat = seat, .role = role_of(cluster, seat)};
  for (const Peer* peer : cluster.peers) {
    if (peer->member_id == seat.id) member.version = std::max(member.version, peer->version);
  }
  for (const auto& [id, alarm] : alarms.raised) {
    if (id == seat.id) member.alarms.push_back(alarm);
  }
  const Peer* own = status_of(cluster, seat.id);
  if (own == nullptr) {
    member.errors = {why_no_status(facts, cluster, seat)};
    return member;
  }
  member.db_size = own->db_size;
  if (own->db_size_in_use != 0) member.db_size_in_use = own->db_size_in_use;
  if (const Peer* leader = status_of(cluster, cluster.leader)) {
    member.lag = leader->index - std::min(leader->index, own->index);
  }
  for (const std::string& error : own->complaints) {  // every member repeats every alarm here
    if (!alarms.problem.empty() || error.find("alarm:") == std::string::npos) member.errors.push_back(error);
  }
  if (member.errors.empty() && !own->has_leader) member.errors = {"no leader"};
  return member;
}

// etcd lets members share a name, as after a start with another host's --name.
bool shares_its_name(const Cluster& cluster, const Seat& seat) {
  return !seat.name.empty() && std::ranges::count(cluster.seats(), seat.name, &Seat::name) > 1;
}

// For a command that is pasted into a shell.
std::string word_for(const Cluster& cluster, const Seat& seat) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  const bool by_name =
      std::ranges::all_of(seat.name, plain) && !seat.name.starts_with('-') && !shares_its_name(cluster, seat);
  return by_name ? seat.label() : hex(seat.id);
}

void check_member(const Facts& facts, const Cluster& cluster, const MemberHealth& member, Health& health) {
  const Seat& seat = member.seat;
  const auto add = [&](std::vector<Finding>& list, const char* code, const std::string& text, std::string command) {
    list.push_back({code, seat.label() + " " + text, std::move(command), seat.id});
  };
  const std::string remove = cluster.has_leader ? "etcd-entrypoint remove " + word_for(cluster, seat) : "";
  const std::string errors = fmt::to_string(fmt::join(member.errors, "; "));
  if (is_unwanted(facts, seat)) {
    add(health.problems, "unwanted", fmt::format("is past the wanted size of {}", facts.wanted.size()), remove);
  } else if (!seat.started()) {
    add(health.problems, "unstarted", "has not started; start it, or clear its seat", remove);
  } else if (!cluster.answers(seat.id)) {
    add(health.problems, "unreachable",
        fmt::format("is unreachable ({}); bring it back, or remove it if its data is lost or damaged", errors), remove);
  } else if (!errors.empty() && cluster.has_leader) {
    add(health.problems, "member_error", fmt::format("reports: {}", errors), "");
  } else if (seat.learner) {
    add(health.problems, "learner", "is still a learner; if it stays one, reconcile in the leader's pod",
        "etcd-entrypoint reconcile --once");
  }
  if (shares_its_name(cluster, seat)) {
    add(health.notes, "shared_name",
        fmt::format("at {} shares its name with another member; if it is the wrong one, restart it under its own",
                    fmt::join(seat.peer_urls, ",")),
        "");
  }
  if (!facts.self.name.empty() && !is_of_this_service(facts, seat)) {
    add(health.notes, "outsider", "is none of the members in our settings; remove it once it is not needed", remove);
  }
  if (member.db_size >= worth_defragmenting && member.db_size_in_use && *member.db_size_in_use < *member.db_size / 2) {
    add(health.notes, "fragmented", "uses less than half of its database file", "etcdctl defrag --cluster");
  }
}

// Also those of members that are gone, which outlive them.
void check_alarms(const Cluster& cluster, const Alarms& alarms, Health& health) {
  for (const auto& [id, alarm] : alarms.raised) {
    const Seat* seat = cluster.seat(id);
    const std::string name = seat == nullptr ? hex(id) : seat->label();
    const bool full = alarm == "NOSPACE";
    const std::string cure = seat == nullptr ? ""
                             : full          ? "etcdctl defrag --cluster && "
                                             : fmt::format("etcd-entrypoint remove {} && ", word_for(cluster, *seat));
    health.problems.push_back({"alarm",
                               fmt::format("{} has raised the alarm {}, which stops writes{}", name, alarm,
                                           full ? "; first delete keys and compact, or raise the quota" : ""),
                               cure + "etcdctl alarm disarm", id});
  }
  if (cluster.has_leader && !alarms.problem.empty()) {
    health.problems.push_back({"alarms_unknown", "the alarms are unknown: " + alarms.problem});
  }
}

void check_cluster(const std::vector<Cluster>& clusters, const Cluster& cluster, Health& health) {
  for (const Cluster& other : clusters) {
    if (other.id == cluster.id || !other.has_leader) continue;
    health.problems.push_back(
        {"second_cluster",
         fmt::format("a second cluster, {}, has a leader here; rejoin in each pod of the one to give up",
                     hex(other.id)),
         "etcd-entrypoint rejoin"});
  }
  if (!cluster.has_leader) {
    health.problems.push_back(
        {"no_quorum",
         "there is no quorum; bring the voters back, or if their data is lost, recover on a member that has its data",
         "etcd-entrypoint recover"});
  }
}

void check_disk(const Disk& disk, const Cluster& cluster, Health& health) {
  if (disk.request != Request::none) {
    health.notes.push_back({"request_pending", "a request of `rejoin` or `recover` waits for this pod's next start"});
  }
  if (disk.denied) {
    health.notes.push_back(
        {"disk_unknown", fmt::format("this user cannot read the data directory ({})", disk.problem)});
  } else if (disk.content == Content::unreadable) {
    health.problems.push_back(
        {"wal_unreadable", fmt::format("this pod's WAL is unreadable ({})", disk.problem), "etcd-entrypoint rejoin"});
  } else if (disk.has_data() && disk.cluster_id != cluster.id) {
    health.problems.push_back({"foreign_data", "this pod has the data of another cluster, " + hex(disk.cluster_id),
                               "etcd-entrypoint rejoin"});
  }
}

void check_size(const Facts& facts, const Cluster& cluster, Health& health) {
  for (const Member& wanted : facts.wanted) {
    if (has_seat(cluster.seats(), wanted)) continue;
    health.problems.push_back({"missing", wanted.name + " is wanted but has no seat; start it, or ask in its pod why",
                               "etcd-entrypoint run --dry-run"});
  }
  if (facts.sizing == Sizing::unanswered) {
    health.notes.push_back({"size_unknown", unknown_size(facts)});
  }
}

}  // namespace

Health assess(const Facts& facts, const Alarms& alarms) {
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_at_hand(facts, clusters);
  if (cluster == nullptr) {
    const char* command = facts.self.name.empty() ? "" : "etcd-entrypoint run --dry-run";
    return {.problems = {{"no_cluster", nobody_answers(facts), command}}};
  }
  const std::size_t serving = cluster->has_leader ? cluster->serving_voters_without(0) : 0;
  Health health{.cluster_id = cluster->id,
                .leader = cluster->leader,
                .has_quorum = cluster->has_leader,
                .voters = cluster->voters(),
                .failures_tolerated = serving - std::min(serving, quorum_of(cluster->voters()))};
  check_cluster(clusters, *cluster, health);
  check_disk(facts.disk, *cluster, health);
  check_alarms(*cluster, alarms, health);
  for (const Seat& seat : cluster->seats()) health.members.push_back(examine(facts, *cluster, seat, alarms));
  // The shorter first, so that etcd-9 comes before etcd-10.
  std::ranges::sort(health.members, {}, [](const MemberHealth& member) {
    return std::tuple(member.seat.name.empty(), member.seat.name.size(), member.seat.label());
  });
  for (const MemberHealth& member : health.members) check_member(facts, *cluster, member, health);
  check_size(facts, *cluster, health);
  return health;
}

}  // namespace entrypoint
