// What src/cli/ does around each decision: which one a command calls, and what becomes of the step.
#pragma once

#include "sim/world.h"

namespace sim {

const char* name_of(Command command);

// What comes before a survey. Returns false if there is none to take now.
bool prepare_look(World& world, Pod& pod, Command command);
bool asks_for_the_size(const entrypoint::Facts& facts, Command command);
void read_log(const Pod& pod, Command command, entrypoint::Facts& facts);
bool has_heard_enough(const entrypoint::Facts& facts, Command command);

// The real decision, on the facts of the process's look.
Step decision_of(World& world, Pod& pod, Command command);
Time time_to_act(World& world, const Step& step);
// Does the process's step, which is no wait.
void act(World& world, Pod& pod, Command command);

// Has the operator type a command in this pod.
void order(World& world, Pod& pod, Order order, int target = 0);

}  // namespace sim
