// The faults that a repair is for, and those that only look like them.
#pragma once

#include "sim/world.h"

namespace sim {

// Each returns false if it does not apply to this pod now.
bool damage_data(World& world, Pod& pod);
bool garble_wal(World& world, Pod& pod);
// For a while, etcd dies on this pod's sound data.
bool make_ail(World& world, Pod& pod);
bool diverge(World& world, Pod& pod);
// The leader's own check of the hashes, which raises CORRUPT.
bool check_hashes(World& world, Pod& pod);
bool add_keys(World& world, Pod& pod);
bool add_history(World& world, Pod& pod);
bool drop_keys(World& world, Pod& pod);
bool compact_by_itself(World& world, Pod& pod);

// Each ends the etcd that runs on this pod's data if it is to die now, and tells whether it has.
bool dies_at_its_start(World& world, Pod& pod);
bool dies_of_lost_tail(World& world, Pod& pod);
bool dies_with_a_leader(World& world, Pod& pod);
bool dies_on_scratch(const World& world, const Pod& pod);

// Whether etcd cannot run on it, or did not at its last start because of the keys.
bool is_unfit(const Volume& volume);

}  // namespace sim
