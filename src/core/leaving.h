// Taking a member out without costing the quorum.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// The next step towards a cluster without this seat: hand leadership over, then remove it.
// Refuses the last voter, and waits while there is no quorum or would be none afterwards.
Step decide_removal(const Facts& facts, const Cluster& cluster, const Seat& seat, std::string reason);

// The next step of a pod that is about to be stopped. Only one that is past a known, non-zero size gives up its seat.
// Any other waits while its stopping would cost the quorum.
Step decide_leaving(const Facts& facts);

}  // namespace entrypoint
