// Each header here states what must hold for any input to one parser. A fuzzer and the unit tests both run it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#define PROPERTY(...) ((__VA_ARGS__) ? void() : throw std::logic_error("does not hold: " #__VA_ARGS__))

// libFuzzer's entry point. An exception that leaves it is a finding.
#define FUZZ(check)                                                                   \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) { \
    entrypoint::fuzz::check({reinterpret_cast<const char*>(data), size});             \
    return 0;                                                                         \
  }

namespace entrypoint::fuzz {

inline bool is_one_plain_line(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' '; });
}

}  // namespace entrypoint::fuzz
