// Moves the world on, one event at a time.
#pragma once

#include "sim/world.h"

namespace sim {

// Returns false if none is due before that time.
bool next_event(World& world, Time until);

}  // namespace sim
