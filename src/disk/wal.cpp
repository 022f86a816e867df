#include "disk/wal.h"

namespace entrypoint {
namespace {

void require(bool condition, const char* problem) {
  if (!condition) throw std::runtime_error(problem);
}

WalRecord expect(std::istream& file, WalRecord::Type type) {
  WalRecord record = read_record(file).value_or(WalRecord{});
  require(record.type == type, "it does not start as a WAL does");
  return record;
}

Disk read_head(std::istream& file, bool is_first_file) {
  const WalRecord seed = expect(file, WalRecord::checksum);
  const WalRecord ids = expect(file, WalRecord::metadata);
  require(ids.follows(seed.crc), "its IDs fail their checksum");
  Disk data{.content = Content::data, .member_id = number_field(ids.data, 1), .cluster_id = number_field(ids.data, 2)};
  require(data.member_id != 0 && data.cluster_id != 0, "it has no IDs");
  if (!is_first_file) return data;

  const WalRecord start = expect(file, WalRecord::snapshot);
  if (number_field(start.data, 1) > 0) return data;
  if (const auto record = read_record(file)) {
    require(record->type == WalRecord::entry || record->type == WalRecord::state || record->type == WalRecord::snapshot,
            "a record is garbled");
    return data;
  }
  require(start.follows(ids.crc), "its last record fails its checksum");
  require(only_zeros_remain(file), "it has a hole");
  return {.content = Content::leftovers};
}

}  // namespace

std::vector<Path> wal_files(const Path& directory) {
  std::vector<Path> files;
  if (!fs::exists(directory)) return files;
  for (const auto& entry : fs::directory_iterator(directory))
    if (entry.path().extension() == ".wal") files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

Disk read_wal_head(std::istream& file, bool is_first_file) {
  try {
    return read_head(file, is_first_file);
  } catch (const std::runtime_error& error) {
    return {.content = Content::unreadable, .problem = error.what()};
  }
}

}  // namespace entrypoint
