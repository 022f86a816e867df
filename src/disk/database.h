// What etcd's database tells about itself, without etcd.
#pragma once

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

// Of a `snap/db` or a snapshot, from a handful of pages. Nothing if the file is missing or damaged.
std::optional<Database> read_database(const Path& file);

// Whether the file is more than what a start that was killed early leaves. If in doubt, it is.
bool holds_data(const Path& file);

}  // namespace entrypoint
