// Membership calls: what etcd refuses, and how a call may be late, lost, or committed after its caller has given up.
#pragma once

#include "sim/world.h"

namespace sim {

// Sends the process's step. It wakes with the outcome: an obstacle, or none and after an add a ticket in its step.
void send_call(World& world, Pod& pod, Command command);
// Has the process stop waiting. The call goes on.
void abandon_call(World& world, const Process& process);
// The next move of a call that is due.
void advance(World& world, std::list<Call>::iterator call);

}  // namespace sim
