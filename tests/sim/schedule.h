// One schedule: a beginning, faults, and an ending, all drawn from a seed. docs/simulation.md has the whole picture.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>

namespace sim {

enum Counted { event, rule, judged, skipped, crashed_in, failed_in, called, kinds_of_count };

// How often something happened, by its kind and the address of its name.
using Tally = std::array<std::unordered_map<const char*, std::uint64_t>, kinds_of_count>;

// Returns the promise that was broken, or an empty text. A trace changes nothing else.
std::string run_schedule(std::uint64_t seed, Tally& tally, std::string* trace = nullptr);

}  // namespace sim
