// What an operator types, and what Kubernetes or a monitor asks.
#pragma once

#include "sim/world.h"

namespace sim {

// Has the operator type a command in this pod after a delay, unless one still runs there.
void order(World& world, Pod& pod, Order order, int target = 0, Time delay = 0);

// What `ready` says now, and whether `status` says "healthy". Both are checked.
Step probe_readiness(World& world, Pod& pod);
bool probe_status(World& world, Pod& pod);
// `run --dry-run`, and the verdicts of `prune` and `snapshot`.
void probe_other_commands(World& world, Pod& pod);

}  // namespace sim
