// How a schedule begins: the settings, and blank pods or a cluster that runs.
#pragma once

#include "sim/world.h"

namespace sim {

void begin_schedule(World& world);

}  // namespace sim
