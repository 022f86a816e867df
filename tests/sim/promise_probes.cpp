// What `ready`, `status` and `snapshot` say is true.

#include "sim/keys.h"
#include "sim/network.h"
#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {

void check_ready(World& world, const Pod& pod) {
  const Etcd& etcd = pod.etcd;
  const Survey& survey = pod.processes[probe].survey;
  world.check("only a voter that serves is ready", etcd.published && etcd.leader != 0 && etcd.view->has_voter(etcd.id));
  world.check("no member is ready beside another cluster's leader",
              leaders_in_sight(world, pod, survey, etcd.cluster) == 0, hears_all(world, survey));
}

void check_healthy(World& world, const Pod& pod) {
  // A stated limit: a copy or a namesake that no name leads to passes for the pod that is silent. With
  // auth on, it does not even tell its ID.
  constexpr const char* taken_for_another = "limit: `status` takes a second process for a silent pod";
  const bool hears = hears_all(world, pod.processes[probe].survey);
  const bool knows_size = world.setting.sizing != Setting::Sizing::unset &&
                          (world.setting.sizing != Setting::Sizing::statefulset || world.api_down_until <= world.now);
  const int size = !knows_size ? 0 : world.size_at(std::max(pod.created, world.now - pod.settings_lag));
  if (pod.etcd.published)
    world.check("`status` is not healthy under an alarm", pod.etcd.cluster->keys().alarms.empty(), hears);
  for (int ordinal = 0; ordinal < most_members; ++ordinal) {
    const Pod& other = world.pods[ordinal];
    const Etcd& etcd = other.etcd;
    const bool is_stood_in_for =
        has_namesake(world, other) && !etcd.published && !(other.beacon && reaches(world, pod, other));
    if (is_stood_in_for && hears) world.count(event, taken_for_another);
    if (ordinal < size) {
      const bool serves = etcd.published && etcd.leader != 0 && etcd.cluster->roster().has_voter(etcd.id);
      world.check("`status` is not healthy while a wanted member is missing or unready", serves,
                  hears && !is_stood_in_for);
      // A stated limit: only its own pod knows which URL a member should have, and `ready` goes by its own list.
      const Line* line = serves ? etcd.view->find(etcd.id) : nullptr;
      const bool is_in_place = line != nullptr && !line->learner && line->host == ordinal;
      if (serves && &other == &pod)
        world.check("`status` is not healthy in a pod that is listed elsewhere", is_in_place,
                    hears && etcd.applied == etcd.cluster->last());
      if (serves && !is_in_place) world.count(event, "limit: `status` is ahead of `ready`");
    }
    if (!etcd.published || !reaches(world, pod, other)) continue;
    const bool is_own = other.volume.owner == ordinal;
    const bool passes_for_owner =
        !is_own && ordinal >= size && (etcd.cluster->has_auth || !reaches(world, pod, world.pods[other.volume.owner]));
    world.check("`status` is not healthy while a member runs on another's data", is_own, hears && !passes_for_owner);
    if (passes_for_owner) world.count(event, taken_for_another);
  }
}

void check_snapshot_source(World& world, const Pod& pod, Host source) {
  const Pod* other = pod_at(world, resolve(world, pod, source));
  world.check("a snapshot comes from a member with a leader, and no CORRUPT alarm",
              other != nullptr && other->etcd.leader != 0 &&
                  (other->version < etcd_3_4 || !keys_of(other->volume.database).has("CORRUPT")),
              hears_all(world, pod.processes[probe].survey));
}

}  // namespace sim
