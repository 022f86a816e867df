// etcd's write-ahead log: its files (wal.cpp), their records (wal_record.cpp), and the whole of it (log.cpp).
#pragma once

#include <istream>

#include "core/facts.h"
#include "disk/data_directory.h"
#include "os/files.h"

namespace entrypoint {

// The oldest first. Empty if there is no such directory.
std::vector<Path> wal_files(const Path& directory);

// Data, leftovers or unreadable, with the IDs or the problem. With data it reads only the first few records.
// Leftovers are proven, never assumed: the log's first file, with the three records of a new log and only zeros after.
Disk read_wal_head(std::istream& file, bool is_first_file);

struct WalRecord {
  enum Type : std::uint64_t { metadata = 1, entry = 2, state = 3, checksum = 4, snapshot = 5 };
  std::uint64_t type = 0;
  std::uint64_t crc = 0;   // of the data of all records up to here; a `checksum` record carries it into the next file
  std::string data;        // a protobuf message
  std::uint64_t size = 0;  // in the file, with its frame and padding

  bool follows(std::uint64_t previous_crc) const;
};

// Nothing at the end of a file's records. Throws if the record is cut short or garbled.
std::optional<WalRecord> read_record(std::istream& file);

// As in the room that etcd allocates in advance.
bool only_zeros_remain(std::istream& file);

// With its frame and padding. Moves `crc` on.
std::string encode_record(WalRecord::Type type, std::string_view data, std::uint64_t& crc);

// A field of a protobuf message: zero, or nothing, if it has none of that number and kind. Throw if it is garbled.
std::uint64_t number_field(std::string_view message, std::uint32_t field);
std::optional<std::string_view> bytes_field(std::string_view message, std::uint32_t field);

// For a copy of a WAL: marks its entries as committed, since --force-new-cluster drops the others, and returns the
// last so marked. A log that is damaged before its last record is left for etcd to judge.
std::uint64_t commit_whole_log(const Path& wal_dir, const Disk& disk);

}  // namespace entrypoint
