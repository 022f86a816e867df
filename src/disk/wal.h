// Reads the head of etcd's write-ahead log.
#pragma once

#include <istream>

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

// The oldest first. Empty if there is no such directory.
std::vector<Path> wal_files(const Path& directory);

// Data, leftovers or unreadable, with the IDs or the problem. With data it reads only the first few records.
// Leftovers are proven, never assumed: the log's first file, with the three records of a new log and only zeros after.
Disk read_wal_head(std::istream& file, bool is_first_file);

}  // namespace entrypoint
