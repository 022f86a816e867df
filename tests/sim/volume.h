// What happens to a volume, at a job's call or at a fault's.
#pragma once

#include "sim/world.h"

namespace sim {

// A WAL, a database, or what was set aside.
bool holds_any_data(const Volume& volume);

void drop_request(Volume& volume);
// Leaves a blank disk, which keeps what it held as remains.
void move_aside(Volume& volume);
entrypoint::LastStart start_as(const Pod& pod, Id member);

}  // namespace sim
