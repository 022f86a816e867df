// Faults that put data where it does not belong, or have two of something run at once.
// Each returns false if it does not apply to this pod now.
#pragma once

#include "sim/world.h"

namespace sim {

// Another pod comes up on a copy of this one's volume, in place of its own or in a scale-up.
bool copy_volume(World& world, Pod& original);
// Every new pod of a scale-up does, as with a `dataSource` in the claim template.
bool scale_up_from_copies(World& world, Pod& original);
bool swap_volumes(World& world, Pod& pod);
// Asks `status` in a moment of the first release, which ran etcd on copied and swapped volumes.
bool probe_misplaced_members(World& world, Pod& pod);

bool lose_every_wal(World& world, Pod& pod);
// This pod waits with a damaged WAL, and the others are blank.
bool leave_one_waiting(World& world, Pod& pod);
// All volumes are restored under another Service.
bool change_every_address(World& world, Pod& pod);

// Some disks are lost while logs differ, some survivors are hidden, and `recover` is typed on another.
bool lose_quorum(World& world, Pod& pod);
bool recover_on_two(World& world, Pod& pod);
bool rejoin_on_two(World& world, Pod& pod);
// A pod that was deleted by force goes on restarting its container.
bool keep_a_namesake(World& world, Pod& pod);

// Both pods are made anew.
void exchange_volumes(World& world, Pod& one, Pod& other);

}  // namespace sim
