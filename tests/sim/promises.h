// The promises, checked against what is true in the model rather than against what a process has seen.
// Each check is called at every event that could break its promise, and throws Broken.
#pragma once

#include "sim/world.h"

namespace sim {

// Where `holds` is false, ends the schedule.
void require(bool holds, const char* promise);

// Makes a blank disk a member's. Checks that there is one cluster.
void give_data(World& world, Pod& pod, History& cluster, Id member);
// No amnesia, as etcd comes up on a blank disk.
void check_blank_start(World& world, const Pod& pod);

// No etcd runs on another member's data.
void check_start_on_data(World& world, const Pod& pod);

// No data is put out of use unasked.
void check_set_aside(const World& world, const Pod& pod);
void check_recovery(const World& world, const Pod& pod);

// No step costs the quorum, or a sound member its member entry: as a call is sent, whether or not etcd would refuse it,
// and again as it commits.
void check_call(World& world, const Pod& pod, Command command, const History& cluster);
void check_change(World& world, const Call& call);

// Each command's verdicts, as they are made.
void check_decision(World& world, Pod& pod, Command command);
void check_request(World& world, Pod& pod, Command command, entrypoint::Request request);
void check_readiness(const Pod& pod, const Step& verdict);
// `status` has just said "healthy" in this pod.
void check_healthy(World& world, const Pod& pod);

}  // namespace sim
