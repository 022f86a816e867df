// The snapshots that `etcd.restore.snapshot` names. world/host.h has the contracts.
#pragma once

#include "host/etcd_binary.h"

namespace entrypoint {

std::vector<StoredFile> restorable_snapshots(const std::string& location);
void require_room_to_restore(const Pod& pod, const StoredFile& file);
bool stage_snapshot(Pod& pod, EtcdBinary& etcd, const StoredFile& file, const std::vector<StoredFile>& all);

}  // namespace entrypoint
