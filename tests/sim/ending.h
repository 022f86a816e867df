// Once the faults have ended and nothing moves any more, the cluster must be whole, or wait for a reason that is true.
#pragma once

#include "sim/world.h"

namespace sim {

// Returns true if the schedule is over. Otherwise the operator has set about the way out that a reason named,
// and the schedule goes on. Throws Broken.
bool judge_ending(World& world);

// Whether the wanted pods, and no others, are the voters of one cluster, and all serve.
bool is_whole(const World& world);
// For a fault that is about to strike: if it stays the only harm to a whole cluster, so many ways out must repair it.
void expect_repair_in(World& world, int ways_out);

}  // namespace sim
