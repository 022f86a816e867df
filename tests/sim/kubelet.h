// What Kubernetes does: it keeps the wanted pods, restarts their containers, and runs `leave` before it stops one.
#pragma once

#include "sim/world.h"

namespace sim {

// etcd's exits after the faults have ended that count as a crash loop. The pod is then left down.
constexpr int crash_loop = 8;

// The wanted size as this pod's ConfigMap has it by now.
int size_in_settings(const World& world, const Pod& pod);

void create_pod(World& world, Pod& pod);
// With no notice to anything in it.
void delete_pod(World& world, Pod& pod);
// `leave`, then SIGTERM, then the deletion.
void terminate_pod(World& world, Pod& pod);
void resize(World& world, int size);

// Ends the main container, with every command that was started in it. It is started again after a while.
void stop_container(World& world, Pod& pod);
// Ends etcd alone, as after a trial.
void end_etcd(World& world, Pod& pod);
// With its container, unless it is a trial.
void etcd_exits(World& world, Pod& pod, const char* why, entrypoint::Trial::End end = entrypoint::Trial::End::died);

// The next move of the kubelet, or of the StatefulSet's controller, for this pod.
void tend(World& world, Pod& pod);
void tend_soon(World& world, Pod& pod, Time at_most);

}  // namespace sim
