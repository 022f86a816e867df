// A member whose keys differ from those of a majority replaces itself: `reconcile` beside it removes it, etcd exits,
// and the next `run` sets the data aside and joins. Only that member knows its volume's room and its earlier repairs.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// For a member that runs in this cluster, which has a leader. Nothing while there is nothing to do or to say.
// Refuses where the members differ and no repair is allowed. On the leader, clears CORRUPT once all agree.
std::optional<Step> check_divergence(const Facts& facts, const Cluster& cluster);
// Hashes that were taken under a CORRUPT alarm then count no longer: writes may have come between them, and the next
// alarm needs its own.
bool alarm_has_ended(const Facts& facts);

}  // namespace entrypoint
