// Turns a database into a new cluster of this one member, with the restore tool that comes with etcd.
#pragma once

#include "host/etcd_binary.h"

namespace entrypoint {

// Whether that tool can bump the revision. Throws if there is no such tool beside etcd or on PATH.
bool can_bump_revision(const Path& etcd);

// Restores a snapshot, or a stopped etcd's database, under a fresh cluster ID, and stages the result on the volume.
// Until that last rename nothing outside the scratch directory counts. Throws if it fails.
// With a `predecessor`, the new cluster's ID passes is_successor().
void stage_restore(Pod& pod, EtcdBinary& binary, const Path& snapshot, Id predecessor = 0);

}  // namespace entrypoint
