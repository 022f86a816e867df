// Taking a member out without costing the quorum.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

constexpr Version first_with_hand_over{3, 3, 0};

// The next step towards a cluster without this member: hand leadership over, then remove it.
// Refuses the last voter, and waits while there is no quorum or would be none afterwards.
Step decide_removal(const Facts& facts, const Cluster& cluster, const MemberEntry& entry, Reason reason);

// Whether an entry is a pod's of this StatefulSet, at or past a known size. A size of zero only pauses the cluster.
bool is_unwanted(const Facts& facts, const MemberEntry& entry);

// The next step of a pod that is about to be stopped. Only one that is no longer wanted removes its member.
// Any other waits while its stopping would cost the quorum.
Step decide_leaving(const Facts& facts);

}  // namespace entrypoint
