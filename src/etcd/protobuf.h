// As much of protobuf as a WAL's records and a snapshot's stream need: numbers and runs of bytes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace entrypoint {

// By field number.
struct Message {
  std::map<std::uint64_t, std::uint64_t> numbers;
  std::map<std::uint64_t, std::string> bytes;
};

// The last run of bytes may be cut short. Throws on anything else that is amiss.
Message decode_protobuf(std::string_view bytes);

}  // namespace entrypoint
