// etcd 3.5.1 to 3.5.19 store a member in the database once, and never update it. Its promotion and its new peer URLs
// are only in the raft snapshot's file and in the log.
#pragma once

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

// Updates the member entries from the newest `.snap` file up to this index, and returns that file's index. Zero if
// there is none that can be read.
std::uint64_t update_from_snapshot(MemberEntries& members, const Path& snap_dir, std::uint64_t up_to);

// Applies the request of a log entry that changes the members, if it promotes or moves one of these.
void update_from_change(MemberEntries& members, std::string_view change);

}  // namespace entrypoint
