// A running etcd: elections, replication and lag, without raft's messages. Raft is trusted to keep one log, which it
// does only while no member forgets; promises.h checks that.
#pragma once

#include "sim/world.h"

namespace sim {

// The pod whose etcd runs under this ID and is linked to `from`, if any.
const Pod* linked_member(const World& world, const Pod& from, Id member);
bool has_quorum(const World& world, const Pod& from, const Roster& roster);
// The leader, if it could commit an entry now.
Pod* working_leader(const World& world, const History& cluster);
bool could_be_elected(const World& world, const Pod& pod);

void make_leader(World& world, Pod& pod);
// Appends an entry, on a quorum's disks. The cluster must have a working leader.
void commit(World& world, History& cluster, const Roster& roster);
// Has a member store and apply every committed entry.
void catch_up(World& world, Pod& pod);

// The next move of an etcd that is up.
void tick(World& world, Pod& pod);

// Whether --force-new-cluster would leave this volume's member a voter. It replays all but that member's removal.
bool could_replay(const Volume& volume);

// Whether a member that keeps running, and that a survey can ask, has a tombstone for this one.
bool one_tells_of_removal(const World& world, Id member);

}  // namespace sim
