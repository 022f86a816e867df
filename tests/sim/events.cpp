#include "sim/events.h"

#include "sim/boot.h"
#include "sim/calls.h"
#include "sim/kubelet.h"
#include "sim/process.h"
#include "sim/raft.h"

namespace sim {
namespace {

void move(World& world, Pod& pod, int actor) {
  if (pod.frozen_until > world.now) {
    world.timer(pod, actor) = pod.frozen_until;
  } else if (actor == World::kubelet) {
    if (world.has_kubelet) tend(world, pod);
  } else if (actor == World::stopper) {
    if (pod.to_stop == pod.etcd_process) stop_container(world, pod);
    world.requested = world.now;
  } else if (actor == World::etcd) {
    pod.etcd.up() ? tick(world, pod) : boot(world, pod);
  } else {
    world.last_moved = &pod;
    advance(world, pod, static_cast<Command>(actor));
  }
}

}  // namespace

bool next_event(World& world, Time until) {
  const auto timer = std::ranges::min_element(world.timers);
  const auto call = std::ranges::min_element(world.calls, {}, &Call::due);
  const auto first_of = [](std::vector<Time>& times) { return times.empty() ? never : std::ranges::min(times); };
  const Time call_due = call == world.calls.end() ? never : call->due;
  const Time due = std::min({*timer, call_due, first_of(world.wear_offs), first_of(world.reminders)});
  if (due >= until) return false;
  world.now = due;
  if (std::erase(world.wear_offs, due) > 0) {
    world.disturbed = due;
    world.stir();
  } else if (std::erase(world.reminders, due) > 0) {
    world.stir();
  } else if (due == call_due) {
    advance(world, call);
  } else {
    const auto index = timer - world.timers.begin();
    *timer = never;
    move(world, world.pods[index / World::actors], static_cast<int>(index % World::actors));
  }
  return true;
}

}  // namespace sim
