#include "etcd/protobuf.h"

#include <stdexcept>

namespace entrypoint {
namespace {

[[noreturn]] void garbled() { throw std::runtime_error("a record is garbled"); }

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  garbled();
}

}  // namespace

Message decode_protobuf(std::string_view bytes) {
  Message message;
  while (!bytes.empty()) {
    const std::uint64_t tag = take_varint(bytes);
    const std::uint64_t value = take_varint(bytes);
    if (tag % 8 == 0) {
      message.numbers[tag / 8] = value;
      continue;
    }
    if (tag % 8 != 2) garbled();
    const std::string& run = message.bytes[tag / 8] = bytes.substr(0, value);
    bytes.remove_prefix(run.size());
  }
  return message;
}

}  // namespace entrypoint
