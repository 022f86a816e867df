// Sorts the peers into clusters. What these functions return points into the facts.
#pragma once

#include "core/facts.h"

namespace entrypoint {

// The peers that answered under one cluster ID.
struct Cluster {
  Id id = 0;
  std::vector<const Peer*> peers;
  const Peer* best_informed = nullptr;  // the leader, if it answered; never null
  bool has_leader = false;
  Id leader = 0;                       // may be unknown even with has_leader
  std::size_t unhealthy_refusals = 0;  // as in Memory

  // The newest list at hand. Only the leader's is sure to be current.
  const MemberEntries& members() const { return best_informed->members(); }
  const MemberEntry* entry(Id member) const { return entry_with_id(members(), member); }
  std::size_t voters() const;

  // A member answers if it runs as etcd, and serves if it also has a leader. It follows if that is the leader of the
  // newest term, where terms are known; a change that will count on a member asks for that.
  bool answers(Id member) const;
  bool serves(Id member) const;
  bool follows(Id member) const;
  std::size_t voters_that(bool (Cluster::*test)(Id) const, Id without = 0) const;
  bool quorum_answers() const { return voters_that(&Cluster::answers) >= quorum_of(voters()); }
  bool takes_calls(Id member) const;
  // The answer that has this member's status, from its own client URL if there is a choice. Null if there is none.
  const Peer* status_of(Id member) const;
  // For a call that must reach this very member, which follows the leader.
  std::optional<Contact> contact_of(Id member) const;

  // Whether the lists agree that this member is a voter that has started under this peer URL.
  bool settled(Id member, std::string_view peer_url) const;
  bool removed_us() const;
  bool has_current_list(const Peer& peer) const;

  // The leader, or else another voter that has one, but never the member that is `leaving`. For a call that etcd
  // judges by the health of its links, the voters take turns after it has said "unhealthy cluster".
  std::optional<Contact> find_contact(Id leaving = 0, bool is_judged = false) const;
  Reason why_no_contact() const;

  // Addresses a call to its contact. Where there is none, it is a wait.
  template <typename Call>
  Step call(Call call, Reason reason) const {
    Id leaving = 0;
    if constexpr (std::is_same_v<Call, RemoveMember>) leaving = call.member;
    const auto contact = find_contact(leaving, leaving != 0 || std::is_same_v<Call, AddMember>);
    if (!contact) return wait(why_no_contact());
    call.contact = *contact;
    return {std::move(call), std::move(reason)};
  }
};
using Clusters = std::vector<Cluster>;

// Whether calls to this peer go to its member's own client URL. Any member may be behind a Service's.
bool is_direct(const Cluster& cluster, const Peer& peer);

// Whether an entry is this member's, a wanted member's, or named under this Service.
bool is_of_this_service(const Facts& facts, const MemberEntry& entry);
// Of a pod of our own StatefulSet, by its full name.
std::optional<std::size_t> pod_ordinal(const Facts& facts, std::string_view name);
// Whether a beacon is a wanted member's, or a pod's of this Service.
bool is_neighbour(const Facts& facts, const Beacon& beacon);
// Pod addresses get reused, so an etcd counts only if it is an endpoint, has our disk's ID, or names this Service.
bool concerns_us(const Facts& facts, const Peer& peer);

// The clusters that concern us, those with a leader first.
Clusters find_clusters(const Facts& facts);
const Cluster* cluster_with_id(const Clusters& clusters, Id id);
// The one that an operator's command is about: this disk's if it answers, else the first.
const Cluster* cluster_at_hand(const Facts& facts, const Clusters& clusters);
// No reason unless two of them have a leader.
Reason two_leaders(const Clusters& clusters);
// A cluster other than our disk's that has a leader and names this Service.
const Cluster* rival_cluster(const Facts& facts, const Clusters& clusters);

// The answer under a member's own name, and the beacon of an empty disk in it if that bears the same name.
const Peer* peer_named(const Facts& facts, const Member& member);
const Beacon* beacon_of(const Facts& facts, const Member& member);
// Whether it shows a blank disk, with or without remains.
bool waits_to_join(const Facts& facts, const Member& member);
// Null unless the etcd of this disk answers under our own name.
const Peer* own_etcd(const Facts& facts);
// Whether one of an entry's peer URLs was found in this state.
bool is_found(const Facts& facts, const MemberEntry& entry, Presence presence);

}  // namespace entrypoint
