#include "sim/kubelet.h"

#include "sim/boot.h"
#include "sim/network.h"
#include "sim/process.h"
#include "sim/raft.h"

namespace sim {
namespace {

constexpr Time longest_settings_lag = 120 * second;

void start_container(World& world, Pod& pod) {
  if (pod.ordinal == outsider) return exec_etcd(world, pod, entrypoint::Restart{});
  start_process(world, pod, run, entrypoint::jobs::run);
}

void keep_reconcile_running(World& world, Pod& pod) {
  if (!world.setting.reconcile || pod.ordinal == outsider || &pod == &world.pods[twin] ||
      pod.processes[reconcile].runs())
    return;
  start_process(world, pod, reconcile, [](auto seam, const auto& setup) {
    return entrypoint::jobs::reconcile(seam, setup, entrypoint::forever);
  });
}

}  // namespace

void tend_soon(World& world, Pod& pod, Time at_most) {
  Time& timer = world.timer(pod, World::kubelet);
  timer = std::min(timer, world.now + world.random.up_to(at_most));
}

int size_in_settings(const World& world, const Pod& pod) {
  return world.size_at(std::max(pod.created, world.now - pod.settings_lag));
}

void create_pod(World& world, Pod& pod) {
  attach(world, pod);
  world.note(&pod, "is created at {}, with etcd {}.{}", member_at(host_at(pod.address)).name, world.image.major,
             world.image.minor);
  pod.version = world.image;
  pod.created = world.now;
  if (world.setting.sizing == Setting::Sizing::replicas) pod.settings_lag = world.random.up_to(longest_settings_lag);
  tend_soon(world, pod, second);
  world.stir();
}

void delete_pod(World& world, Pod& pod) {
  if (!pod.terminating) world.scales_in_peace = false;
  world.note(&pod, "is deleted");
  stop_container(world, pod);
  end_process(world, pod, reconcile);
  detach(world, pod);
  pod.terminating = false;
  pod.frozen_until = pod.lagging_until = 0;
  if (&pod == &world.pods[twin]) pod.volume = {};
}

void terminate_pod(World& world, Pod& pod) {
  if (std::exchange(pod.terminating, true)) return;
  world.note(&pod, "is to stop");
  const auto hook = [](auto seam, const auto& setup) {
    return entrypoint::jobs::leave(seam, setup, entrypoint::default_timeout);
  };
  start_process(world, pod, leave, hook).deadline = world.now + entrypoint::default_timeout.count() + second;
}

void resize(World& world, int size) {
  world.note(nullptr, "the wanted size is {}", size);
  world.scales_in_peace = false;
  world.sizes.emplace_back(world.now, world.size = size);
  for (Pod& pod : world.pods) {
    if (pod.exists() != world.wants(pod)) tend_soon(world, pod, second);
    if (pod.exists()) world.wear_offs.push_back(world.now + std::max(pod.settings_lag, second));
  }
  world.stir();
}

void stop_container(World& world, Pod& pod) {
  for (const Command command : {run, promote, leave, by_hand}) end_process(world, pod, command);
  pod.etcd_process = 0;
  pod.beacon.reset();
  tend_soon(world, pod, 10 * second << pod.exits / 2);
  end_etcd(world, pod);
}

void end_etcd(World& world, Pod& pod) {
  if (pod.etcd.cluster != nullptr && pod.etcd.cluster->leader == &pod) pod.etcd.cluster->leader = nullptr;
  pod.etcd = {};
  world.timer(pod, World::etcd) = never;
  world.stir();
}

void etcd_exits(World& world, Pod& pod, const char* why, entrypoint::Trial::End end) {
  world.note(&pod, "etcd exits: {}", why);
  world.count(event, why);
  if (pod.etcd.is_trial) {
    pod.trial = {end, why};
    world.timer(pod, run) = world.now;
    return end_etcd(world, pod);
  }
  if (world.calm && world.wear_offs.empty()) ++pod.exits;
  pod.could_be_told = one_tells_of_removal(world, pod.volume.member);
  stop_container(world, pod);
}

void tend(World& world, Pod& pod) {
  const bool container_runs = pod.processes[run].runs() || pod.etcd.stage != Etcd::Stage::off;
  const bool belongs = world.wants(pod) || (pod.ordinal == outsider && pod.volume.disk.has_data());
  if (pod.exists()) keep_reconcile_running(world, pod);
  if (!pod.exists()) {
    if (!belongs) return;
    if (pod.pending_until <= world.now) return create_pod(world, pod);
    world.timer(pod, World::kubelet) = pod.pending_until;
  } else if (pod.terminating) {
    if (pod.processes[leave].runs()) return;
    if (pod.etcd.up() && pod.etcd.cluster->roster().has_voter(pod.etcd.id)) world.disturbed = world.now;
    if (!belongs && world.size > 0 && pod.volume.cluster != nullptr) {
      const bool has_left = pod.volume.cluster->roster().find(pod.volume.member) == nullptr;
      world.check("a pod that is scaled away in peace has left", has_left, world.scales_in_peace);
    }
    pod.stopped = world.now;
    delete_pod(world, pod);
  } else if (&pod == &world.pods[twin] || pod.ordinal == outsider) {
    if (container_runs) return;
    const bool is_listed = belongs && !pod.volume.cluster->roster().has_removed(pod.volume.member);
    if (is_listed || pod.restarts) return start_container(world, pod);
    pod.volume = {};
    delete_pod(world, pod);
  } else if (!belongs) {
    container_runs ? terminate_pod(world, pod) : delete_pod(world, pod);
  } else if (!container_runs && pod.exits < crash_loop) {
    start_container(world, pod);
  }
}

}  // namespace sim
