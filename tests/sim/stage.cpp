#include "sim/stage.h"

#include "sim/beginning.h"
#include "sim/events.h"
#include "sim/faults.h"
#include "sim/kubelet.h"
#include "sim/operator.h"
#include "sim/raft.h"

namespace sim {

void Stage::begin(int size) { begin_cluster(world, size); }

void Stage::begin_with(Version version, int size) {
  world.image = setting.first_image = version;
  begin(size);
}

bool Stage::until(const std::function<bool()>& condition) {
  const Time limit = world.now + 90 * second;
  for (int events = 0; events < 5000 && !condition() && next_event(world, limit);) ++events;
  return condition();
}

void Stage::pause(Time seconds) {
  const Time end = world.now + seconds * second;
  for (int events = 0; next_event(world, end);) {
    if (++events == 20'000) throw Broken{"the pods come to rest"};
  }
  world.now = end;
}

void Stage::disturb() {
  world.disturbed = world.now;
  world.stir();
}

void Stage::scale(int size) {
  resize(world, size);
  disturb();
}

void Stage::write() {
  for (History& cluster : world.clusters) {
    if (working_leader(world, cluster) != nullptr) commit(world, cluster, cluster.roster());
  }
}

void Stage::type(Pod& pod, Order typed, int target) {
  if (pod.exists()) order(world, pod, typed, target);
}

void Stage::stop(Pod& pod, Time seconds) {
  if (!pod.exists()) return;
  world.note(&pod, "is stopped for {} s", seconds);
  stop_container(world, pod);
  world.timer(pod, World::kubelet) = world.now + seconds * second;
  disturb();
}

void Stage::hold_up(Pod& pod, Command command, Time seconds) {
  Process& process = pod.processes[command];
  if (process.runs()) world.timer(pod, command) = process.earliest = world.now + seconds * second;
}

void Stage::take_away(Pod& pod, Time seconds) {
  if (pod.exists()) delete_pod(world, pod);
  pod.pending_until = world.now + seconds * second;
  disturb();
}

void Stage::impair(Pod& pod, Time& until, Time seconds) {
  world.note(&pod, "is impaired for {} s", seconds);
  pod.linked_since = until = world.wear_offs.emplace_back(world.now + seconds * second);
  disturb();
}

void Stage::mislead(Pod& pod, int address, Time seconds) {
  world.dns[pod.ordinal].stale = address;
  world.dns[pod.ordinal].stale_until = world.wear_offs.emplace_back(world.now + seconds * second);
}

void Stage::start_now(Pod& pod) {
  pod.pending_until = 0;
  world.timer(pod, World::kubelet) = world.now;
}

void Stage::harm(bool (*fault)(World&, Pod&), Pod& pod) {
  if (fault(world, pod)) ++world.harms;
  world.first_harmed = nullptr;
  disturb();
}

void Stage::lose_disks(std::initializer_list<int> ordinals) {
  for (const int ordinal : ordinals) {
    harm(lose_disk, e[ordinal]);
    e[ordinal].pending_until = 0;
  }
}

bool Stage::is_voter(const Pod& pod) const { return pod.etcd.published && pod.etcd.view->has_voter(pod.etcd.id); }

}  // namespace sim
