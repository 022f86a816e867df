// What goes wrong, and what operators do meanwhile.
#pragma once

#include "sim/world.h"

namespace sim {

enum class Effect {
  none,      // it only sets a command going
  disturbs,  // see World::disturbed
  harms,     // that, and World::harm()
};

struct Fault {
  const char* name;
  // Returns false if it does not apply to this pod now.
  bool (*strike)(World& world, Pod& pod);
  Effect effect = Effect::disturbs;
};

// A few kinds for one schedule. Drawing from all of them each time would seldom repeat one, or pair two rare ones.
std::vector<const Fault*> choose_faults(World& world);

constexpr Time longest_outage = 150 * second;  // past every stopwatch but one

// It exists, and is neither the outsider nor the twin.
bool is_ours(const World& world, const Pod& pod);

// Faults that others are made of.
bool lose_pod(World& world, Pod& pod);
bool lose_disk(World& world, Pod& pod);
bool damage_wal(World& world, Pod& pod);
bool delete_by_force(World& world, Pod& pod);
// By one minor version, once the last step is complete.
bool upgrade(World& world, Pod& pod);
bool ask_everything(World& world, Pod& pod);

// Undoes the faults that do not wear off by themselves.
void end_faults(World& world);

}  // namespace sim
