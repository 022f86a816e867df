// How a blank disk joins a cluster.
//
// It never starts under an ID that may have voted. Raft counts on a member to remember its votes and the writes that it
// has acknowledged; one that has forgotten them can elect a leader that lacks those writes. So the pod removes its old
// member, adds a new one, stores the ticket for that, and starts only under the ID on its ticket.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// The next step of a blank, wanted member that sees this cluster.
Step decide_joining(const Facts& facts, const Cluster& cluster);

// The bytes that a blank volume needs free, for its member to catch up with this cluster.
std::uint64_t room_to_join(const Cluster& cluster);

// Whether the leader may send a joiner its whole log instead of a snapshot. Its Metrics tell if that does harm.
bool may_send_whole_log(const Facts& facts, const Cluster& cluster);

// What may get a call through that etcd has refused for this cause. No reason if there is no advice.
Reason advice_after_refusal(const Facts& facts, const Action& call, Cause cause);

}  // namespace entrypoint
