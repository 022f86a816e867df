// How a schedule begins: the settings, and blank pods or a cluster that runs.
#pragma once

#include "sim/world.h"

namespace sim {

void begin_schedule(World& world);

// Its parts. The second is a cluster that runs; in the third each pod has a copy of the volume of a lone etcd from
// elsewhere.
void choose_setting(World& world);
void begin_cluster(World& world, int size);
void begin_moving_in(World& world, int size);
// A cluster that runs already, of these ordinals.
void start_cluster(World& world, const std::vector<int>& members, int leader);

}  // namespace sim
