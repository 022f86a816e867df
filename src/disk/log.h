// etcd's whole write-ahead log. Only for an etcd that does not run.
#pragma once

#include "disk/data_directory.h"

namespace entrypoint {

// For a copy of a WAL: marks its entries as committed, since --force-new-cluster drops the others, and returns the
// last so marked. A log that is damaged before its last record is left for etcd to judge.
std::uint64_t commit_whole_log(const Path& wal_dir, const Disk& disk);

}  // namespace entrypoint
