#include "etcd/wal.h"

#include <endian.h>

#include <algorithm>
#include <stdexcept>

#include "etcd/protobuf.h"

namespace entrypoint {
namespace {

enum RecordType : std::uint64_t { metadata = 1, entry = 2, state = 3, checksum = 4, snapshot = 5 };

void require(bool condition, const char* problem) {
  if (!condition) throw std::runtime_error(problem);
}

std::uint32_t crc32c(std::uint64_t previous, std::string_view bytes) {
  auto crc = ~static_cast<std::uint32_t>(previous);
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (0x82F63B78U * (crc & 1U));
  }
  return ~crc;
}

// A record has its type in field 1, a running CRC in 2 and its data in 3. Nothing at the log's end.
// Of a long record only the start is read, which leaves the stream inside it.
std::optional<Message> next_record(std::istream& file) {
  constexpr std::uint64_t longest = 512;
  std::uint64_t frame = 0;
  file.read(reinterpret_cast<char*>(&frame), sizeof frame);
  frame = le64toh(frame);
  if (frame == 0) return std::nullopt;
  std::string bytes(std::min(frame & ((std::uint64_t{1} << 56U) - 1), longest), '\0');
  require(file.read(bytes.data(), std::ssize(bytes)).good(), "it ends inside a record");
  if ((frame >> 63U) != 0) file.ignore(static_cast<std::streamsize>((frame >> 56U) & 7U));
  return decode_protobuf(bytes);
}

Message expect(std::istream& file, RecordType type) {
  auto record = next_record(file);
  require(record && record->numbers[1] == type, "it does not start as a WAL does");
  return *record;
}

// Each record's CRC goes on from that of the one before.
bool checksum_holds(Message& record, Message& previous) {
  return crc32c(previous.numbers[2], record.bytes[3]) == record.numbers[2];
}

bool only_zeros_remain(std::istream& file) {
  const std::string zeros(1 << 16, '\0');
  std::string block = zeros;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    if (block != zeros) return false;
  }
  return !file.bad();
}

Disk read_head(std::istream& file, bool is_first_file) {
  Message seed = expect(file, checksum);
  Message head = expect(file, metadata);
  require(checksum_holds(head, seed), "its IDs fail their checksum");
  Message ids = decode_protobuf(head.bytes[3]);
  Disk data{.content = Content::data, .member_id = ids.numbers[1], .cluster_id = ids.numbers[2]};
  require(data.member_id != 0 && data.cluster_id != 0, "it has no IDs");
  if (!is_first_file) return data;

  Message start = expect(file, snapshot);
  if (decode_protobuf(start.bytes[3]).numbers[1] > 0) return data;
  if (auto record = next_record(file)) {
    const std::uint64_t type = record->numbers[1];
    require(type == entry || type == state || type == snapshot, "a record is garbled");
    return data;
  }
  require(checksum_holds(start, head), "its last record fails its checksum");
  require(only_zeros_remain(file), "it has a hole");
  return {.content = Content::leftovers};
}

}  // namespace

Disk read_wal_head(std::istream& file, bool is_first_file) {
  try {
    return read_head(file, is_first_file);
  } catch (const std::runtime_error& error) {
    return {.content = Content::unreadable, .problem = error.what()};
  }
}

}  // namespace entrypoint
