#pragma once

#include <sstream>

#include "disk/wal.h"
#include "fuzz/property.h"

namespace entrypoint::fuzz {

inline Disk wal_of(const std::string& bytes, bool is_first_file = true) {
  std::istringstream file(bytes);
  return read_wal_head(file, is_first_file);
}

inline void check_wal(std::string_view input) {
  const std::string bytes(input);
  const Disk disk = wal_of(bytes);
  PROPERTY(disk.content != Content::nothing);
  PROPERTY(disk.has_data() == (disk.member_id != 0 && disk.cluster_id != 0));
  PROPERTY((disk.content == Content::unreadable) == !disk.problem.empty());

  // A later file, or anything written after the head, means that this member may have voted.
  PROPERTY(!wal_of(bytes, false).blank());
  if (disk.content != Content::unreadable) PROPERTY(!wal_of(bytes + std::string(8, '\0') + '\1').blank());
  const std::string gap(1024, '\0');  // more than a record that was cut short can take for its own
  const Disk longer = wal_of(bytes + gap + '\1');
  PROPERTY(!longer.blank());
  if (disk.has_data()) PROPERTY(longer.member_id == disk.member_id && longer.cluster_id == disk.cluster_id);
}

}  // namespace entrypoint::fuzz
