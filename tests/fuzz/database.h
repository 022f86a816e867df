#pragma once

#include <sys/mman.h>

#include "disk/database.h"
#include "fuzz/property.h"

namespace entrypoint::fuzz {

// A file in memory.
struct FileOf {
  explicit FileOf(std::string_view bytes) { write_all(descriptor, bytes, path); }
  Descriptor descriptor{::memfd_create("database", MFD_CLOEXEC)};
  Path path = "/proc/self/fd/" + std::to_string(descriptor.get());
};

inline void check_database(std::string_view input) {
  const FileOf file(input);
  const auto database = read_database(file.path);
  // Damage must never pass for an empty disk.
  if (!database && input.size() > 16 << 10) PROPERTY(holds_data(file.path));
  try {
    const Usage usage = measure_usage(file.path);
    PROPERTY(usage.with_history > 0 && usage.without_history > 0);
  } catch (const std::runtime_error&) {  // as it may for a damaged file
  }
  if (!database) return;
  PROPERTY(holds_data(file.path) == (database->has_keys || database->applied > 0));
  PROPERTY(
      std::ranges::all_of(database->members, [](const MemberEntry& entry) { return is_one_plain_line(entry.name); }));
}

}  // namespace entrypoint::fuzz
