// Recovery: a new cluster from one member's data.
//
// etcd's --force-new-cluster alone keeps the cluster ID, so old members that return would form a second cluster under
// it. Here it only replays a copy of the WAL into a copy of the database, which then takes the path of any restore.
#pragma once

#include "host/etcd_binary.h"

namespace entrypoint {

// Throws unless the volume has room for the copies.
void require_room_to_recover(const DataDirectory& volume);

// Stages the new cluster, and leaves the old data untouched.
void stage_recovery(Pod& pod, EtcdBinary& etcd, const Disk& disk, Id predecessor);

}  // namespace entrypoint
