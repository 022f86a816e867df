// etcd's start: which ID it takes, or why it exits.
#pragma once

#include "sim/world.h"

namespace sim {

// The cluster that a founding ticket stands for. It exists from the first time that it is asked for.
History& cluster_of(World& world, const entrypoint::Ticket& ticket);

void exec_etcd(World& world, Pod& pod, const entrypoint::Action& start);
// The next move of an etcd that is not up yet.
void boot(World& world, Pod& pod);

}  // namespace sim
