#include "sim/faults.h"

#include "sim/ailments.h"
#include "sim/ending.h"
#include "sim/keys.h"
#include "sim/kubelet.h"
#include "sim/mishaps.h"
#include "sim/network.h"
#include "sim/operator.h"
#include "sim/process.h"
#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {
namespace {

bool crash(World& world, Pod& pod) {
  if (pod.exists()) stop_container(world, pod);
  return pod.exists();
}

bool lose_all_pods(World& world, Pod& /*pod*/) {
  for (Pod& pod : world.pods) lose_pod(world, pod);
  return true;
}

bool lose_other_disks(World& world, Pod& survivor) {
  for (Pod& pod : world.pods) {
    if (&pod != &survivor && !world.random.one_in(5)) lose_disk(world, pod);
  }
  return true;
}

bool evict(World& world, Pod& pod) {
  if (is_ours(world, pod)) terminate_pod(world, pod);
  return is_ours(world, pod);
}

bool cut_off(World& world, Pod& pod) {
  pod.linked_since = pod.cut_off_until = world.for_up_to(longest_outage);
  Pod& companion = world.pods[world.random.below(most_pods)];
  if (world.random.one_in(2)) {
    companion.linked_since = companion.cut_off_until = pod.cut_off_until;
    world.note(&companion, "is cut off with it");
  }
  world.note(&pod, "is cut off for {} ms", pod.cut_off_until - world.now);
  return true;
}

bool freeze(World& world, Pod& pod) {
  if (!pod.exists()) return false;
  pod.frozen_until = world.for_up_to(longest_outage);
  world.note(&pod, "is frozen for {} ms", pod.frozen_until - world.now);
  return true;
}

bool lag(World& world, Pod& pod) {
  if (!pod.exists()) return false;
  pod.lagging_until = world.for_up_to(longest_outage);
  world.note(&pod, "lags for {} ms", pod.lagging_until - world.now);
  return true;
}

bool fail_dns(World& world, Pod& /*pod*/) {
  world.dns_down_until = world.for_up_to(longest_outage);
  world.note(nullptr, "DNS is down for {} ms", world.dns_down_until - world.now);
  return true;
}

bool fail_api(World& world, Pod& /*pod*/) {
  world.api_down_until = world.for_up_to(longest_outage);
  return world.setting.sizing == Setting::Sizing::statefulset;
}

bool scale(World& world, Pod& /*pod*/) {
  if (world.setting.sizing == Setting::Sizing::members) return false;
  const Setting& setting = world.setting;
  const auto is_busy = [](const Pod& pod) {
    return pod.terminating || pod.processes[by_hand].runs() || pod.volume.disk.request != entrypoint::Request::none;
  };
  const bool is_peaceful = setting.sizing == Setting::Sizing::statefulset && !setting.rough_network &&
                           !setting.unlucky_calls && world.wear_offs.empty() && world.harms == 0 && is_whole(world) &&
                           std::ranges::none_of(world.pods, is_busy);
  resize(world, world.random.below(most_members + 1));
  world.scales_in_peace = is_peaceful;
  return true;
}

// Until the faults end, this pod has an etcd that is too old for its data, or skips a version.
bool give_wrong_image(World& world, Pod& pod) {
  const Version stored = pod.volume.database.version;
  if (!is_ours(world, pod) || !pod.volume.disk.has_data() || stored < etcd_3_4 || stored != world.image) return false;
  stop_container(world, pod);
  pod.version = {3, stored.minor + (world.random.one_in(2) ? -1 : 2), 30};
  return true;
}

bool deafen(World& world, Pod& pod) {
  if (!pod.exists()) return false;
  pod.linked_since = pod.deaf_until = world.for_up_to(longest_outage);
  world.note(&pod, "has no raft links for {} ms", pod.deaf_until - world.now);
  return true;
}

bool fill_volume(World& world, Pod& pod) {
  pod.full_until = world.for_up_to(longest_outage);
  return true;
}

bool fail_store(World& world, Pod& /*pod*/) {
  world.store_down_until = world.for_up_to(longest_outage);
  return world.setting.restore;
}

bool write(World& world, Pod& pod) {
  if (!pod.etcd.published || working_leader(world, *pod.etcd.cluster) == nullptr) return false;
  return put(world, *pod.etcd.cluster, 0, 1);
}

template <Order typed>
bool type(World& world, Pod& pod) {
  if (is_ours(world, pod)) order(world, pod, typed, world.random.below(ordinals));
  return is_ours(world, pod);
}

// Each with its chance, in 16, of being part of a schedule.
constexpr std::pair<Fault, int> all_faults[] = {
    {{"fault: crash", crash}, 8},
    {{"fault: lost pod", lose_pod}, 4},
    {{"fault: lost disk", lose_disk, Effect::harms}, 10},
    {{"fault: all pods lost", lose_all_pods}, 2},
    {{"fault: other disks lost", lose_other_disks, Effect::harms}, 3},
    {{"fault: damaged WAL", damage_wal, Effect::harms}, 1},
    {{"fault: eviction", evict, Effect::none}, 3},
    {{"fault: forced deletion", delete_by_force, Effect::harms}, 1},
    {{"fault: namesake", keep_a_namesake, Effect::harms}, 1},
    {{"fault: copied volume", copy_volume, Effect::harms}, 2},
    {{"fault: scaling from copies", scale_up_from_copies, Effect::harms}, 1},
    {{"fault: swapped volumes", swap_volumes, Effect::harms}, 1},
    {{"fault: `status` of misplaced members", probe_misplaced_members, Effect::none}, 1},
    {{"fault: every WAL lost", lose_every_wal, Effect::harms}, 1},
    {{"fault: one waits with data", leave_one_waiting, Effect::harms}, 1},
    {{"fault: every address changed", change_every_address, Effect::harms}, 1},
    {{"fault: recover on two", recover_on_two, Effect::harms}, 3},
    {{"fault: rejoin on two", rejoin_on_two, Effect::none}, 1},
    {{"fault: partition", cut_off}, 6},
    {{"fault: no raft links", deafen}, 2},
    {{"fault: full volume", fill_volume}, 2},
    {{"fault: store outage", fail_store}, 2},
    {{"fault: wrong image", give_wrong_image}, 1},
    {{"fault: lost quorum", lose_quorum, Effect::harms}, 4},
    {{"fault: freeze", freeze}, 3},
    {{"fault: lag", lag}, 5},
    {{"fault: DNS outage", fail_dns}, 2},
    {{"fault: API outage", fail_api}, 1},
    {{"fault: scaling", scale}, 6},
    {{"fault: upgrade", upgrade}, 6},
    {{"fault: write", write}, 2},
    {{"fault: probes", ask_everything, Effect::none}, 2},
    {{"fault: remove", type<Order::remove>, Effect::none}, 3},
    {{"fault: rejoin", type<Order::rejoin>, Effect::none}, 2},
    {{"fault: recover", type<Order::recover>, Effect::none}, 2},
    {{"fault: recover --yes", type<Order::recover_yes>, Effect::none}, 2},
    {{"fault: recover --empty", type<Order::recover_empty>, Effect::none}, 2},
    {{"fault: recover --empty --yes", type<Order::recover_empty_yes>, Effect::none}, 1},
};

// Likewise, with Setting::ails.
constexpr std::pair<Fault, int> ailments[] = {
    {{"fault: damaged data", damage_data, Effect::harms}, 8},
    {{"fault: garbled WAL", garble_wal, Effect::harms}, 3},
    {{"fault: deaths on sound data", make_ail}, 5},
    {{"fault: divergence", diverge, Effect::harms}, 6},
    {{"fault: etcd checks the hashes", check_hashes, Effect::none}, 2},
    {{"fault: more keys", add_keys, Effect::none}, 4},
    {{"fault: more history", add_history, Effect::none}, 6},
    {{"fault: deleted keys", drop_keys, Effect::none}, 3},
    {{"fault: etcd compacts", compact_by_itself, Effect::none}, 6},
    {{"fault: defrag", type<Order::defrag>, Effect::none}, 2},
    {{"fault: defrag --compact", type<Order::defrag_compact>, Effect::none}, 2},
};

}  // namespace

bool is_ours(const World& world, const Pod& pod) {
  return pod.exists() && pod.ordinal != outsider && &pod != &world.pods[twin];
}

bool upgrade(World& world, Pod& pod) {
  const bool is_behind = std::ranges::any_of(world.pods, [&](const Pod& other) {
    const History* cluster = other.volume.database.cluster;
    return (other.exists() && other.version != world.image) ||
           (cluster != nullptr && other.volume.database.version < world.image);
  });
  if (world.image == etcd_3_2 || world.image == etcd_3_4 || world.image == etcd_3_7 || is_behind) return false;
  if (world.image == etcd_3_5 && !is_whole(world)) return false;
  world.image = world.image == etcd_3_3 ? etcd_3_4 : world.image == etcd_3_5 ? etcd_3_6 : etcd_3_7;
  evict(world, pod);
  return true;
}

bool ask_everything(World& world, Pod& pod) {
  if (!is_ours(world, pod)) return false;
  probe_readiness(world, pod);
  probe_status(world, pod);
  probe_other_commands(world, pod);
  return true;
}

bool lose_pod(World& world, Pod& pod) {
  if (!is_ours(world, pod)) return false;
  delete_pod(world, pod);
  if (world.random.one_in(3)) pod.pending_until = world.for_up_to(longest_outage);
  return true;
}

bool lose_disk(World& world, Pod& pod) {
  if (pod.ordinal == outsider || &pod == &world.pods[twin]) return false;
  lose_pod(world, pod);
  pod.volume = {};
  return true;
}

bool damage_wal(World& world, Pod& pod) {
  if (!is_ours(world, pod) || !pod.volume.disk.has_data()) return false;
  stop_container(world, pod);
  pod.volume.disk = {.content = Content::unreadable, .problem = "damaged", .ticket = pod.volume.disk.ticket};
  pod.volume.disk.garbled = world.random.one_in(2);
  return true;
}

// Its successor gets a new disk. DNS caches may still lead to the old pod.
bool delete_by_force(World& world, Pod& pod) {
  Pod& old = world.pods[twin];
  if (!is_ours(world, pod) || !pod.etcd.up() || old.exists() || world.setting.sizing == Setting::Sizing::members) {
    return false;
  }
  old.ordinal = pod.ordinal;
  old.version = pod.version;
  old.created = pod.created;
  old.restarts = false;
  old.etcd_process = pod.etcd_process;
  old.volume = std::exchange(pod.volume, {});
  old.etcd = std::exchange(pod.etcd, {});
  old.etcd.is_trial = false;
  if (old.etcd.cluster->leader == &pod) old.etcd.cluster->leader = &old;
  const int address = pod.address;
  delete_pod(world, pod);
  old.address = address;
  world.strangers[address] = Stranger::nobody;
  return true;
}

std::vector<const Fault*> choose_faults(World& world) {
  std::vector<const Fault*> chosen;
  while (chosen.empty()) {
    for (const auto& [fault, chance] : all_faults) {
      if (world.random.below(world.setting.ails ? 48 : 16) < chance) chosen.push_back(&fault);
    }
    for (const auto& [fault, chance] : ailments) {
      if (world.setting.ails && world.random.below(16) < chance) chosen.push_back(&fault);
    }
  }
  return chosen;
}

void end_faults(World& world) {
  world.note(nullptr, "the faults end");
  world.calm = true;
  world.disturbed = world.now;
  if (world.pods[twin].exists()) delete_pod(world, world.pods[twin]);
  if (world.size == 0) resize(world, 1 + world.random.below(most_members));
  for (Pod& pod : world.pods) {
    pod.sends_bare_503 = false;
    // A rollout replaces the pods that have an old image, or wait under an old size.
    const bool old_size = world.setting.sizing == Setting::Sizing::replicas && world.sizes.size() > 1;
    if (pod.exists() && (pod.version != world.image || old_size)) delete_pod(world, pod);
  }
  world.stir();
}

}  // namespace sim
