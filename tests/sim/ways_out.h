// What the operator does once the pods have come to rest and still wait. Each returns false if there is nothing to try.
#pragma once

#include "sim/world.h"

namespace sim {

History* cluster_with_leader(World& world, const History* besides = nullptr);
// A member of that cluster whose pod is gone for good, or cannot start.
const Line* dead_member(World& world);

// `recover` is typed without --yes, on any member with data.
bool recover(World& world, Pod& pod);
// Does what the last `recover` said as it refused: types it on another member, or with --yes.
bool follow_refusal(World& world);

bool recover_or_give_up(World& world, Pod& pod);
bool rejoin(World& world, Pod& pod);
bool give_data_up(World& world, Pod& pod);
bool replace_data(World& world, Pod& pod);
bool sort_volumes_out(World& world, Pod& pod);
bool remove_dead_member(World& world, Pod& pod);
bool restart(World& world, Pod& pod);
bool repair_store(World& world, Pod& pod);

// The last resort, after which the cluster must be whole: all volumes are emptied. Checks that no data is left that
// one of the above could have saved.
void start_over(World& world);

}  // namespace sim
