// Once the faults have ended and nothing moves any more, the cluster must be whole, or wait for a reason that is true.
#pragma once

#include "sim/world.h"

namespace sim {

// Returns true if the schedule is over. Otherwise the operator has set about the way out that a reason named,
// and the schedule goes on. Throws Broken.
bool judge_ending(World& world);

}  // namespace sim
