// The only source of chance. A seed gives the same numbers with every compiler, which <random>'s distributions do not.
#pragma once

#include <cstdint>

namespace sim {

using Time = std::int64_t;  // in milliseconds
constexpr Time second = 1000;
constexpr Time never = INT64_MAX;

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) { state_ = next(); }

  int below(int limit) { return static_cast<int>((next() >> 32) * static_cast<std::uint64_t>(limit) >> 32); }
  bool one_in(int times) { return below(times) == 0; }
  Time between(Time low, Time high) { return low + below(static_cast<int>(high - low + 1)); }
  // Short times are as likely as long ones.
  Time up_to(Time high) { return 1 + between(0, high >> below(8)); }

 private:
  std::uint64_t next() {  // SplitMix64
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace sim
