// Addresses, DNS and partitions: who reaches whom.
#pragma once

#include "sim/world.h"

namespace sim {

// Gives a new pod an address, perhaps one that stale records still point to, and publishes it.
void attach(World& world, Pod& pod);
// Takes the pod's name out of DNS, and its address away. A stranger may get that.
void detach(World& world, Pod& pod);
void publish(World& world, int ordinal, int address);

// What DNS says now, or `nowhere`. Caches differ, so two look-ups may as well.
int look_up(World& world, int ordinal);
// As a process in this pod resolves it: its own name is in /etc/hosts.
int resolve(World& world, const Pod& from, Host host);

Pod* pod_at(World& world, int address);
// Whether packets pass, and the other end is awake to answer.
bool reaches(const World& world, const Pod& from, const Pod& to);
// Whether two etcds of one cluster have a connection. It takes one of them to know the other's right URL.
bool linked(const World& world, const Pod& one, const Pod& other);

}  // namespace sim
