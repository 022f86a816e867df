#include "sim/ailments.h"

#include "sim/ending.h"
#include "sim/faults.h"
#include "sim/keys.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/raft.h"

namespace sim {
namespace {

constexpr Time longest_ailment = 60 * second;
constexpr Time longest_rest_of_hashing = 3600 * second;

bool has_keys(const World& world, const Pod& pod) {
  return is_ours(world, pod) && pod.volume.disk.has_data() && pod.volume.database.applied >= 0;
}

void expect_healing(World& world) {
  if (world.harms == 0 && is_whole(world)) world.first_to_ail = world.pods[0].etcd.cluster;
}

bool ails(const World& world, const Pod& pod, Ailment ailment) {
  return pod.ailing_until > world.now && pod.ailment == ailment;
}

// Null unless a client of this pod could write.
History* cluster_to_write_to(const World& world, const Pod& pod) {
  return pod.etcd.published && working_leader(world, *pod.etcd.cluster) != nullptr ? pod.etcd.cluster : nullptr;
}

// Half of the time enough to fill the quota.
std::uint64_t some_bytes(World& world) { return world.setting.quota / 16 * (1U + world.random.below(30)); }

// It asks every member that it lists, and does not care who is in the majority.
bool fails_corruption_check(const World& world, const Pod& pod) {
  const auto* restart = std::get_if<entrypoint::Restart>(&pod.etcd.start);
  const Database& ours = pod.volume.database;
  if (!world.setting.corruption_checks || world.diverged < 0 || pod.version < etcd_3_3 || pod.ordinal == outsider ||
      ours.applied < 0 || (restart != nullptr && restart->skips_corruption_check))
    return false;
  return std::ranges::any_of(world.pods, [&](const Pod& other) {
    return other.etcd.published && other.etcd.cluster == ours.cluster && reaches(world, pod, other) &&
           ours.cluster->log[ours.applied]->find(other.etcd.id) != nullptr &&
           other.volume.database.variant != ours.variant;
  });
}

// Null if it lives.
const char* cause_of_death(const World& world, const Pod& pod) {
  const Volume& volume = pod.volume;
  if (ails(world, pod, Ailment::bad_settings)) return "dies: of a bad argument";
  if (ails(world, pod, Ailment::killed)) return "dies: of a kill";
  if (ails(world, pod, Ailment::no_permission)) return "dies: for want of permission";
  if (ails(world, pod, Ailment::no_room) && pod.full_until > world.now) return "dies: on a full volume";
  if (ails(world, pod, Ailment::new_version) && pod.version.line() != volume.cluster->version.line())
    return "dies: on the data of another version";
  return volume.damage != Damage::none && volume.damage != Damage::lost_tail ? "dies: on damaged data" : nullptr;
}

}  // namespace

bool damage_data(World& world, Pod& pod) {
  if (!has_keys(world, pod) || pod.volume.damage != Damage::none) return false;
  expect_healing(world);
  stop_container(world, pod);
  const int kind = world.random.below(4);
  world.note(&pod, "has {}", std::array{"bad pages", "a bad database", "a bad log", "lost its log's tail"}[kind]);
  pod.volume.damage = static_cast<Damage>(1 + kind);
  pod.volume.damaged_in = pod.volume.cluster->term;
  return true;
}

bool garble_wal(World& world, Pod& pod) {
  if (!has_keys(world, pod)) return false;
  expect_healing(world);
  damage_wal(world, pod);
  return pod.volume.disk.garbled = true;
}

bool make_ail(World& world, Pod& pod) {
  if (!has_keys(world, pod)) return false;
  pod.ailment = static_cast<Ailment>(world.random.below(6));
  pod.ailing_since = world.now;
  pod.ailing_until = world.wear_offs.emplace_back(world.now + world.random.between(second, longest_ailment));
  if (pod.ailment == Ailment::no_room) pod.full_until = std::max(pod.full_until, pod.ailing_until);
  if (pod.ailment != Ailment::new_version || !upgrade(world, pod)) stop_container(world, pod);
  return true;
}

bool diverge(World& world, Pod& pod) {
  if (!has_keys(world, pod)) return false;
  expect_healing(world);
  pod.volume.database.variant = world.new_id();
  world.diverged = world.now;
  world.for_exactly(longest_rest_of_hashing);
  if (world.setting.corruption_checks && world.random.one_in(2)) check_hashes(world, pod);
  return true;
}

// It names no member unless a majority agrees.
bool check_hashes(World& world, Pod& pod) {
  History* cluster = cluster_to_write_to(world, pod);
  if (cluster == nullptr || cluster->version < etcd_3_3.line() || !keys_differ(world, *cluster)) return false;
  const bool is_odd =
      variant_of_majority(world, *cluster).value_or(pod.volume.database.variant) != pod.volume.database.variant;
  raise_alarm(world, *cluster, is_odd ? pod.etcd.id : 0, "CORRUPT");
  if (world.random.one_in(2)) ask_everything(world, *cluster->leader);
  return true;
}

bool add_keys(World& world, Pod& pod) {
  History* cluster = cluster_to_write_to(world, pod);
  return cluster != nullptr && put(world, *cluster, some_bytes(world), 0);
}

bool add_history(World& world, Pod& pod) {
  History* cluster = cluster_to_write_to(world, pod);
  return cluster != nullptr && put(world, *cluster, 0, some_bytes(world));
}

bool drop_keys(World& world, Pod& pod) {
  History* cluster = cluster_to_write_to(world, pod);
  return cluster != nullptr && delete_keys(world, *cluster);
}

bool compact_by_itself(World& world, Pod& pod) {
  History* cluster = cluster_to_write_to(world, pod);
  return cluster != nullptr && compact(world, *cluster, cluster->keys().revision);
}

bool dies_at_its_start(World& world, Pod& pod) {
  const char* cause = cause_of_death(world, pod);
  if (cause == nullptr) {
    pod.volume.has_failed_check = fails_corruption_check(world, pod);
    if (!pod.volume.has_failed_check) return false;
    cause = "dies: in its corruption check";
  }
  using enum entrypoint::Trial::End;
  etcd_exits(world, pod, cause, ails(world, pod, Ailment::killed) ? killed : died);
  pod.trial.blames_host = ails(world, pod, Ailment::no_permission);
  pod.trial.failed_check = cause_of_death(world, pod) == nullptr;
  return true;
}

// Any later leader simply sends the tail.
bool dies_of_lost_tail(World& world, Pod& pod) {
  Volume& volume = pod.volume;
  if (volume.damage != Damage::lost_tail) return false;
  const Pod* leader = volume.cluster->leader;
  if (leader == nullptr || volume.cluster->term != volume.damaged_in) {
    volume.damage = Damage::none;
    world.stir();
    return false;
  }
  if (!reaches(world, pod, *leader)) return false;
  etcd_exits(world, pod, "dies: when the leader calls");
  return true;
}

bool dies_with_a_leader(World& world, Pod& pod) {
  if (!ails(world, pod, Ailment::bad_certificate) || !std::holds_alternative<entrypoint::Restart>(pod.etcd.start))
    return false;
  world.disturbed = world.now;
  etcd_exits(world, pod, "dies: once it has a leader");
  return true;
}

bool dies_on_scratch(const World& world, const Pod& pod) { return ails(world, pod, Ailment::bad_settings); }

bool is_unfit(const Volume& volume) {
  return volume.damage != Damage::none || volume.disk.garbled || volume.has_failed_check;
}

}  // namespace sim
