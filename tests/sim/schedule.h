// One schedule: a beginning, faults, and an ending, all drawn from a seed. docs/simulation.md has the whole picture.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace sim {

// How often something happened, by the address of its name.
using Tally = std::unordered_map<const char*, std::uint64_t>;

// Returns the promise that was broken, or an empty text. A trace changes nothing else.
std::string run_schedule(std::uint64_t seed, Tally& tally, std::string* trace = nullptr);

}  // namespace sim
