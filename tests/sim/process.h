// A process runs one of the product's jobs, whose only way out is the seam: see seam.h.
#pragma once

#include "jobs/jobs.h"
#include "sim/world.h"

namespace sim {

using Body = std::function<Step(entrypoint::World, entrypoint::Setup)>;

const char* name_of(Command command);
// What the settings of this pod say, in a process that reads them now.
entrypoint::Setup read_settings(const World& world, const Pod& pod);

Process& start_process(World& world, Pod& pod, Command command, Body body);
void end_process(World& world, Pod& pod, Command command);
// The next move of a process whose timer is due.
void advance(World& world, Pod& pod, Command command);

// Runs a job that only asks, while the world stands still.
Step run_at_once(World& world, Pod& pod, const Body& body);

}  // namespace sim
