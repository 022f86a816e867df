// Openings that lead up to a rare moment, which chance alone would seldom reach. Each is made of ordinary faults, and
// leaves the pods and the timing to chance. Random faults follow it as in any schedule.
#pragma once

#include "sim/world.h"

namespace sim {

// In place of begin_schedule().
void play_a_scene(World& world);

}  // namespace sim
