#include <endian.h>

#include <array>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/model.h"
#include "disk/wal.h"

namespace entrypoint {
namespace {

// A frame has the record's length in its low 56 bits, and if its top bit is set, the padding's in the next three.
constexpr unsigned length_bits = 56;
constexpr std::uint64_t padded = 0x80;

constexpr auto crc_table = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; std::uint32_t & crc : table) {
    crc = byte++;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (0x82F63B78U * (crc & 1U));
  }
  return table;
}();

std::uint32_t crc32c(std::uint64_t previous, std::string_view bytes) {
  auto crc = ~static_cast<std::uint32_t>(previous);
  for (const char byte : bytes) crc = (crc >> 8U) ^ crc_table.at((crc ^ static_cast<unsigned char>(byte)) & 0xffU);
  return ~crc;
}

}  // namespace

bool WalRecord::follows(std::uint64_t previous_crc) const { return crc32c(previous_crc, data) == crc; }

std::optional<WalRecord> read_record(std::istream& file) {
  std::uint64_t frame = 0;
  file.read(reinterpret_cast<char*>(&frame), sizeof frame);
  frame = le64toh(frame);
  if (frame == 0) return std::nullopt;
  const std::uint64_t length = frame & ((std::uint64_t{1} << length_bits) - 1);
  if (length > large_file_limit) throw std::runtime_error("a record is garbled");
  std::string bytes(length, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) throw std::runtime_error("it ends inside a record");
  const std::uint64_t padding = (frame >> length_bits & padded) != 0 ? frame >> length_bits & 7U : 0;
  file.ignore(static_cast<std::streamsize>(padding));
  return WalRecord{number_field(bytes, 1), number_field(bytes, 2), std::string(bytes_field(bytes, 3).value_or("")),
                   sizeof frame + length + padding};
}

bool only_zeros_remain(std::istream& file) {
  const std::string zeros(1 << 16, '\0');
  std::string block = zeros;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    if (block != zeros) return false;
  }
  return !file.bad();
}

std::string encode_record(WalRecord::Type type, std::string_view data, std::uint64_t& crc) {
  crc = crc32c(crc, data);
  std::string bytes;
  protozero::pbf_writer record(bytes);
  record.add_uint64(1, type);
  record.add_uint64(2, crc);
  if (!data.empty()) record.add_bytes(3, data.data(), data.size());
  const std::uint64_t padding = (8 - bytes.size() % 8) % 8;
  const std::uint64_t frame = htole64(bytes.size() | (padding == 0 ? 0 : (padded | padding) << length_bits));
  return std::string(reinterpret_cast<const char*>(&frame), sizeof frame) + bytes + std::string(padding, '\0');
}

std::uint64_t number_field(std::string_view message, std::uint32_t field) try {
  protozero::pbf_reader reader(message.data(), message.size());
  return reader.next(field, protozero::pbf_wire_type::varint) ? reader.get_uint64() : 0;
} catch (const protozero::exception&) {
  throw std::runtime_error("a record is garbled");
}

std::optional<std::string_view> bytes_field(std::string_view message, std::uint32_t field) try {
  protozero::pbf_reader reader(message.data(), message.size());
  if (!reader.next(field, protozero::pbf_wire_type::length_delimited)) return std::nullopt;
  const auto bytes = reader.get_view();
  return std::string_view(bytes.data(), bytes.size());
} catch (const protozero::exception&) {
  throw std::runtime_error("a record is garbled");
}

}  // namespace entrypoint
