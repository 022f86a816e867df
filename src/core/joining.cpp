#include "core/joining.h"

#include "core/explain.h"
#include "core/upgrading.h"

namespace entrypoint {
namespace {

using enum Condition::Kind;

bool ticket_is_for(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  const auto& ticket = facts.disk.ticket;
  return ticket && ticket->cluster_id == cluster.id && entry_with_id(ticket->members, entry.id) != nullptr;
}

const MemberEntry* our_entry(const Facts& facts, const Cluster& cluster) {
  return first_that(cluster.members(), [&](const MemberEntry& listed) {
    // An entry that we added before our URL changed has neither our name nor our URL.
    return listed.belongs_to(facts.self) || (ticket_is_for(facts, cluster, listed) && !facts.disk.ticket->founding());
  });
}

// A ticket may outlive the WAL that was made with it. A member that any peer lists as started has voted.
bool is_fresh(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  const auto lists_it_as_started = [&](const Peer* peer) {
    const MemberEntry* listed = entry_with_id(peer->members(), entry.id);
    return listed != nullptr && listed->started();
  };
  return entry.peer_urls == std::vector{facts.self.peer_url} && none_of(cluster.peers, lists_it_as_started);
}

// The one start without a ticket. The other of two voters holds every committed write, and cannot remove us without our
// vote. An etcd that has just restarted shows old lists while it replays its log, so this one must have stood a while.
bool is_second_of_two(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  const auto is_first = [&](const MemberEntry& one) {
    return !one.learner && one.started() && cluster.answers(one.id);
  };
  return !entry.learner && cluster.voters() == 2 && !cluster.has_leader &&
         facts.lasted({member_unstarted, entry.id}, time_to_start) && any_of(cluster.members(), is_first) &&
         all_of(cluster.peers, [&](const Peer* peer) { return cluster.has_current_list(*peer); });
}

// A joining etcd takes its ID from the first listed peer that answers. From a stale one it would take our old ID.
Reason peers_disagree(const Facts& facts, const Cluster& cluster) {
  const Peer* unreachable = nullptr;
  bool reachable = false;
  for (const Peer& peer : facts.peers) {
    const auto listed = [&](const MemberEntry& entry) { return entry.has_peer_url(peer.url); };
    if (peer.url == facts.self.peer_url || none_of(cluster.members(), listed)) continue;
    if (peer.presence == Presence::etcd && !cluster.has_current_list(peer)) return why::peer_has_stale_list(peer.url);
    reachable = reachable || peer.presence == Presence::etcd;
    if (peer.presence != Presence::etcd) unreachable = &peer;
  }
  if (reachable) return {};
  return why::no_peer_port_answers(cluster.id, unreachable == nullptr ? why::no_answer() : explain(*unreachable));
}

Reason unresolved_name(const Facts& facts, const Cluster& cluster) {
  for (const MemberEntry& entry : cluster.members()) {
    if (is_found(facts, entry, Presence::unresolved))
      return why::name_is_unresolved(entry.label(), unreachable_voter(cluster, entry));
  }
  return {};
}

bool is_before_3_4(Version version) { return version.known() && version < Version{3, 4, 0}; }

Step start(const Facts& facts, const Cluster& cluster, const MemberEntry& entry, Reason reason) {
  Reason obstacle = is_before_3_4(facts.version) ? unresolved_name(facts, cluster) : Reason{};
  if (!obstacle) obstacle = peers_disagree(facts, cluster);
  if (!obstacle) obstacle = too_old_to_join(facts, cluster);
  if (obstacle) return wait(cluster.has_leader ? obstacle : why::also(obstacle, no_quorum(facts, cluster)));
  return {StartJoiner{entry.id, cluster.members()}, std::move(reason)};
}

// A change of the list between another joiner's add and its start makes that etcd exit, so joiners take turns:
// first those with an old member to remove, then by ordinal. Each wait is bounded, since the other may be stuck.
Reason not_our_turn(const Facts& facts, const Cluster& cluster, const MemberEntry* ours) {
  for (const MemberEntry& entry : cluster.members()) {
    const bool is_new = !entry.started() && !facts.lasted({member_unstarted, entry.id}, time_to_start);
    if (&entry != ours && is_new) return why::another_is_about_to_start(entry.label());
  }
  for (const Member& member : facts.wanted) {
    if (member.name == facts.self.name || !waits_to_join(facts, member)) continue;
    const bool unlisted = !is_listed(cluster.members(), member);
    const bool ahead = std::pair(unlisted, member.ordinal) < std::pair(ours == nullptr, facts.self.ordinal);
    if (ahead && !facts.lasted({peer_joining, member.ordinal}, time_to_take_a_turn))
      return why::another_joins_first(member.name);
  }
  return {};
}

// An older member would count a learner as a voter.
bool has_learners(const Facts& facts, const Cluster& cluster) {
  return !is_before_3_4(facts.version) && none_of(cluster.peers, [&](const Peer* peer) {
    return is_before_3_4(peer->version()) ||
           (is_before_3_4(peer->cluster_version()) && is_decided(peer->cluster_version()));
  });
}

// Two processes with one name, as after a pod was deleted by force, would remove each other in turn.
Reason namesake(const Facts& facts, const Cluster& cluster, const MemberEntry* entry) {
  if (entry != nullptr && cluster.answers(entry->id)) return why::namesake_is_member(entry->id);
  for (const Peer& peer : facts.peers) {
    const bool goes_first = peer.beacon().name == facts.self.name && peer.beacon().nonce < facts.memory.nonce;
    const bool may_be_it = peer.source == Source::namesake && peer.cluster_id == cluster.id && peer.member_id == 0;
    if (goes_first || may_be_it) return why::namesake_runs_at(peer.url);
  }
  // Having been removed once, only the one that DNS leads to comes back.
  if (facts.name_taken && facts.disk.remains) return why::dns_leads_to_namesake();
  // Its etcd answers nothing at first.
  const bool is_new = entry != nullptr && (entry->learner || !entry->started());
  if (is_new && !facts.lasted({member_silent, entry->id}, time_to_start))
    return why::namesake_may_be_starting(entry->id);
  return {};
}

// No reason if every voter answers.
Reason down_voter(const Cluster& cluster) {
  const MemberEntry* down = nullptr;
  for (const MemberEntry& entry : cluster.members())
    if (!entry.learner && !cluster.answers(entry.id) && (down == nullptr || down->id == cluster.leader)) down = &entry;
  return down == nullptr ? Reason{} : unreachable_voter(cluster, *down);
}

// The entry after which etcd takes its first raft snapshot, if the leader has our arguments.
std::uint64_t first_snapshot_at(const Facts& facts, const Cluster& cluster) {
  const std::uint64_t usual = cluster.best_informed->version() < Version{3, 6, 0} ? 100'000 : 10'000;
  return (facts.snapshot_count != 0 ? facts.snapshot_count : usual) + 1;
}

// A joiner that replays the whole log writes what was long since compacted, faster than it compacts it again. Past its
// quota it would raise NOSPACE, which stops every member's writes. The file takes more than the log.
std::optional<Step> avoid_replay_past_quota(const Facts& facts, const Cluster& cluster) {
  const Peer& leader = *cluster.best_informed;
  const Metrics& metrics = leader.heard.metrics;
  if (!may_send_whole_log(facts, cluster) || metrics.compacted == 0 || metrics.quota == 0) return std::nullopt;
  if (file_bytes_per_log_byte * metrics.heap < metrics.quota) return std::nullopt;
  const std::uint64_t goal = first_snapshot_at(facts, cluster);
  return cluster.call(PadLog{{}, std::min<std::uint64_t>(goal - leader.status.index, longest_padding)},
                      why::replay_may_pass_quota(metrics.quota, leader.status.index, goal));
}

// A learner has no vote, so a join that fails halfway cannot cost the quorum. etcd takes one learner at a time.
Step add_learner(const Facts& facts, const Cluster& cluster) {
  const MemberEntry* other = first_with(cluster.members(), true, &MemberEntry::learner);
  if (other == nullptr) return cluster.call(AddMember{true, room_to_join(cluster)}, why::not_listed(cluster.id));
  if (facts.lasted({member_silent, other->id}, abandoned_after))
    return cluster.call(RemoveMember{other->id}, why::learner_is_abandoned(other->label()));
  return wait(why::learner_slot_is_taken(other->label(), abandoned_after, handle_of(cluster, *other)));
}

// A voter counts towards the quorum from the moment it is added, so nothing may stand in the way of its start.
Step add_voter(const Facts& facts, const Cluster& cluster) {
  if (!facts.name_published && !facts.lasted({name_unpublished}, time_for_dns))
    return wait(why::name_is_unpublished(facts.self.name, time_for_dns));
  if (const Reason unresolved = unresolved_name(facts, cluster)) return wait(unresolved);
  if (const Reason down = down_voter(cluster)) return wait(down);
  // etcd judges the add by the list of the member that takes it, so a lagging one would overlook an unstarted voter.
  for (const Peer* peer : cluster.peers) {
    if (peer->source == Source::endpoint && !cluster.has_current_list(*peer))
      return wait(why::endpoint_has_stale_list(peer->url));
  }
  return cluster.call(AddMember{false, room_to_join(cluster)}, why::not_listed(cluster.id));
}

}  // namespace

Step decide_joining(const Facts& facts, const Cluster& cluster) {
  INVARIANT(facts.disk.blank());
  const MemberEntry* entry = our_entry(facts, cluster);
  // "Not started" alone is no proof that an ID has never voted: the peer that says so may lag behind.
  if (entry != nullptr && is_fresh(facts, cluster, *entry)) {
    if (ticket_is_for(facts, cluster, *entry)) {
      const Reason reason = why::disk_has_the_ticket(entry->id, cluster.id);
      return facts.disk.ticket->founding() ? Step{StartFounder{*facts.disk.ticket}, reason}
                                           : start(facts, cluster, *entry, reason);
    }
    if (is_second_of_two(facts, cluster, *entry)) return start(facts, cluster, *entry, why::second_of_two());
  }
  if (!cluster.has_leader) return wait(no_quorum(facts, cluster));
  if (const Reason other = namesake(facts, cluster, entry)) return wait(other);
  // A leader outlasts its quorum for a moment, and a removal sent then would take effect once we have started.
  if (entry != nullptr && !entry->learner && cluster.voters() == 2) return wait(no_quorum(facts, cluster));
  if (const Reason ahead = not_our_turn(facts, cluster, entry)) return wait(ahead);
  if (entry != nullptr) return cluster.call(RemoveMember{entry->id}, why::old_member_has_no_data());

  // What would keep our etcd from starting is ruled out before the add, which would leave a member that never runs.
  if (const Reason stale = peers_disagree(facts, cluster)) return wait(stale);
  if (none_of(cluster.peers, &Version::known, &Peer::cluster_version))
    return wait(why::cluster_has_no_version(cluster.id));
  if (auto step = check_joiners_version(facts, cluster)) return *step;
  if (auto step = avoid_replay_past_quota(facts, cluster)) return *step;
  return has_learners(facts, cluster) ? add_learner(facts, cluster) : add_voter(facts, cluster);
}

// An entry adds at most one revision, so a cluster with more was restored, and began with a snapshot.
bool may_send_whole_log(const Facts& facts, const Cluster& cluster) {
  const Status& status = cluster.best_informed->status;
  return status.revision > 1 && status.revision <= status.index && status.index < first_snapshot_at(facts, cluster);
}

// The leader sends a snapshot, or else a log about as large as the database, of which etcd keeps five files.
// With little data, etcd can do without the file that it allocates in advance; but see Volume::free_room().
std::uint64_t room_to_join(const Cluster& cluster) {
  const std::uint64_t database = cluster.best_informed->status.db_size;
  const std::uint64_t files = std::min<std::uint64_t>(database / wal_file_size + 1, 5);
  return database + (files + (database > wal_file_size / 4 ? 1 : 0)) * wal_file_size;
}

Reason advice_after_refusal(const Facts& facts, const Action& call, Cause cause) {
  const Reason down = std::holds_alternative<AddMember>(call) ? down_voter(find_clusters(facts).at(0)) : Reason{};
  return down || cause != Cause::unhealthy_cluster ? down : why::unhealthy_is_normal();
}

}  // namespace entrypoint
