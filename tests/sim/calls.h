// Membership calls: what etcd refuses, and how a call may be late, lost, or committed after its caller has given up.
#pragma once

#include "sim/world.h"

namespace sim {

inline constexpr char unhealthy[] = "unhealthy cluster";
inline constexpr char no_answer[] = "no answer in time";

// The next move of a call that is due.
void advance(World& world, std::list<Call>::iterator call);

}  // namespace sim
