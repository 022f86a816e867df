#include "sim/mishaps.h"

#include <algorithm>

#include "sim/ending.h"
#include "sim/faults.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/operator.h"
#include "sim/process.h"
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/volume.h"

namespace sim {
namespace {

bool has_data(const World& world, const Pod& pod) { return world.wants(pod) && pod.volume.disk.has_data(); }

// Null if no other pod fits.
template <typename Fits>
Pod* another(World& world, const Pod& pod, Fits fits) {
  const int first = world.random.below(most_members);
  for (int turn = 0; turn < most_members; ++turn) {
    Pod& other = world.pods[(first + turn) % most_members];
    if (&other != &pod && fits(other)) return &other;
  }
  return nullptr;
}

Pod* peer_of(World& world, const Pod& pod) {
  if (!has_data(world, pod) || !pod.exists()) return nullptr;
  return another(world, pod, [&](const Pod& other) {
    return has_data(world, other) && other.exists() && other.volume.cluster == pod.volume.cluster;
  });
}

void maybe_make_format_1(World& world, Volume& volume) {
  if (world.random.one_in(3)) volume.disk.last_start.reset();
  volume.had_record = volume.disk.last_start.has_value();
  world.count(event, volume.had_record ? "misplaced: a volume of format 2" : "misplaced: a volume of format 1");
}

void put_copy(World& world, const Pod& original, Pod& pod) {
  lose_pod(world, pod);
  pod.volume = original.volume;
  pod.volume.is_copy = true;
  pod.volume.rivals_heard = {};
  pod.volume.has_copied_request = original.volume.disk.request == entrypoint::Request::recover;
  maybe_make_format_1(world, pod.volume);
  world.note(&pod, "has a copy of the volume of {}", original.member().name);
}

void maybe_take_down(World& world, Pod& original) {
  if (world.random.one_in(3)) {
    lose_pod(world, original);
    original.pending_until = world.for_up_to(longest_outage);
  }
  world.count(event, original.etcd.up() ? "misplaced: a copy whose original is up"
                                        : "misplaced: a copy whose original is down");
}

// An old copy in its owner's hands is a disk that forgot, which nothing can tell.
bool may_get(const Pod& pod, const Volume& volume) { return !volume.is_copy || volume.owner != pod.ordinal; }

void run_as(World& world, Pod& pod, const Etcd& etcd, Roster& roster) {
  if (!pod.exists()) {
    pod.address = 0;
    while (pod_at(world, pod.address) != &pod || std::ranges::count(world.pods, pod.address, &Pod::address) > 1) {
      ++pod.address;
    }
    world.dns[pod.ordinal] = {.address = pod.address};
  }
  pod.etcd = etcd;
  if (!pod.version.known()) pod.version = world.image;
  // etcd announces the name and the client URL that it is started with.
  std::ranges::find(roster.lines, etcd.id, &Line::id)->announced_as = pod.ordinal;
}

// What names our members so far names nobody from now on.
void retire_names(World& world) {
  for (Pod& pod : world.pods) {
    entrypoint::Disk& disk = pod.volume.disk;
    disk.ticket.reset();
    drop_request(pod.volume);
    if (disk.last_start && is_name(host_in(disk.last_start->peer_url))) {
      const entrypoint::Member& former = member_at(former_name(host_in(disk.last_start->peer_url)));
      disk.last_start->name = former.name;
      disk.last_start->peer_url = former.peer_url;
    }
  }
  for (Roster& roster : world.rosters) {
    roster.cached_entries.clear();
    for (Line& line : roster.lines) {
      if (line.host == outsider) continue;
      if (is_name(line.host)) line.host = former_name(line.host);
      line.announced_as = former_name(line.ordinal);
    }
  }
}

}  // namespace

void exchange_volumes(World& world, Pod& one, Pod& other) {
  for (Pod* pod : {&one, &other}) {
    if (pod->exists()) delete_pod(world, *pod);
    pod->volume.rivals_heard = {};
  }
  std::swap(one.volume, other.volume);
  world.note(&one, "exchanges volumes with {}", other.member().name);
}

bool copy_volume(World& world, Pod& original) {
  if (!has_data(world, original)) return false;
  const int most = world.setting.sizing == Setting::Sizing::members ? world.size - 1 : world.size;
  Pod* pod =
      another(world, original, [&](const Pod& p) { return p.ordinal <= most && p.ordinal != original.volume.owner; });
  if (pod == nullptr) return false;
  if (pod->ordinal == world.size || world.size > 2) expect_repair_in(world, 0);
  put_copy(world, original, *pod);
  if (world.random.one_in(8)) {
    pod->volume.ahead_by = 100'000;
    world.first_harmed = nullptr;
  }
  if (!world.wants(*pod)) resize(world, world.size + 1);
  maybe_take_down(world, original);
  return true;
}

bool scale_up_from_copies(World& world, Pod& original) {
  if (!has_data(world, original) || original.volume.owner != original.ordinal) return false;
  if (world.setting.sizing == Setting::Sizing::members || world.size + 2 > most_members) return false;
  expect_repair_in(world, 0);
  if (world.size == 1) world.count(event, "misplaced: from 1 to 3 on copies");
  for (const int ordinal : {world.size, world.size + 1}) put_copy(world, original, world.pods[ordinal]);
  resize(world, world.size + 2);
  maybe_take_down(world, original);
  return true;
}

bool swap_volumes(World& world, Pod& pod) {
  Pod* other = peer_of(world, pod);
  if (other == nullptr || !may_get(pod, other->volume) || !may_get(*other, pod.volume)) return false;
  expect_repair_in(world, 1);
  exchange_volumes(world, pod, *other);
  maybe_make_format_1(world, pod.volume);
  maybe_make_format_1(world, other->volume);
  return true;
}

// Raft is not modelled under such members, so all is put back before anything moves.
bool probe_misplaced_members(World& world, Pod& pod) {
  if (!world.wants(pod) || !is_whole(world) || world.pods[twin].exists()) return false;
  const bool has_service = world.setting.sizing != Setting::Sizing::members;
  Pod* other = another(world, pod, [&](const Pod& p) { return world.wants(p) || (has_service && !p.exists()); });
  Pod& asked = world.pods[world.random.below(world.size)];
  if (other == nullptr) return false;

  std::vector<std::tuple<Etcd, Volume, int>> before;
  for (const Pod& each : world.pods) before.emplace_back(each.etcd, each.volume, each.address);
  const auto dns = world.dns;
  const Roster& current = pod.etcd.cluster->roster();
  Roster roster{current.lines, current.removed};
  const Etcd original = pod.etcd;
  const bool swapped = other->exists() && world.random.one_in(2);
  if (swapped) {
    run_as(world, pod, other->etcd, roster);
    std::swap(pod.volume, other->volume);
  } else {
    other->volume = pod.volume;
  }
  run_as(world, *other, original, roster);
  if (!swapped && world.random.one_in(2)) run_as(world, pod, original, roster);  // the last to start wins
  const Roster& shown = world.keep(std::move(roster));
  for (Pod& each : world.pods) {
    if (each.etcd.cluster == original.cluster) each.etcd.view = &shown;
  }
  world.note(other, "runs as {} for a moment", pod.member().name);
  probe_status(world, asked);

  world.dns = dns;
  for (Pod& each : world.pods) std::tie(each.etcd, each.volume, each.address) = before[&each - world.pods.data()];
  return true;
}

bool lose_every_wal(World& world, Pod& pod) {
  if (!has_data(world, pod)) return false;
  expect_repair_in(world, 1);
  for (int ordinal = 0; ordinal < most_members; ++ordinal) {
    Volume& volume = world.pods[ordinal].volume;
    lose_pod(world, world.pods[ordinal]);
    volume = {.database = volume.database, .set_aside = std::move(volume.set_aside)};
    if (volume.database.applied >= 0) volume.disk.content = Content::leftovers;
  }
  return true;
}

bool leave_one_waiting(World& world, Pod& pod) {
  if (!damage_wal(world, pod)) return false;
  for (Pod& other : world.pods) {
    if (&other != &pod) lose_disk(world, other);
  }
  pod.sends_bare_503 = world.random.one_in(3);
  return true;
}

bool change_every_address(World& world, Pod& pod) {
  if (!has_data(world, pod) || world.setting.sizing == Setting::Sizing::members || world.setting.endpoint) return false;
  expect_repair_in(world, 1);
  for (Pod& each : world.pods) {
    if (each.exists()) delete_pod(world, each);
    if (world.random.one_in(3)) each.volume.disk.last_start.reset();
    each.volume.had_record = each.volume.disk.last_start.has_value();
  }
  world.calls.clear();
  retire_names(world);
  return true;
}

bool lose_quorum(World& world, Pod& pod) {
  if (!has_data(world, pod) || !pod.exists() || world.size < 2) return false;
  History& cluster = *pod.volume.cluster;
  pod.lagging_until = world.for_up_to(longest_outage);
  for (int writes = world.random.below(3); writes > 0 && working_leader(world, cluster) != nullptr; --writes)
    commit(world, cluster, cluster.roster());
  for (Pod& other : world.pods) {
    if (&other == &pod || !world.wants(other) || !other.exists()) continue;
    switch (world.random.below(8)) {
      case 0:  // it is between two starts, and refuses connections
        stop_container(world, other);
        world.timer(other, World::kubelet) = world.for_up_to(longest_outage);
        break;
      case 1:
        other.linked_since = other.cut_off_until = world.for_up_to(longest_outage);
        break;
      case 2:
        other.linked_since = other.deaf_until = world.for_up_to(longest_outage);
        break;
      case 3:
        lose_pod(world, other);
        break;
      default:
        lose_disk(world, other);
    }
  }
  if (world.random.one_in(4)) stop_container(world, pod);
  order(world, pod, world.random.one_in(3) ? Order::recover_yes : Order::recover, 0, world.random.up_to(30 * second));
  return true;
}

bool recover_on_two(World& world, Pod& pod) {
  Pod* other = peer_of(world, pod);
  if (other == nullptr || pod.volume.cluster->roster().voters() < 4) return false;
  for (Pod& each : world.pods) {
    if (&each != &pod && &each != other) lose_disk(world, each);
  }
  // Without --yes, it takes the blank pods back and the leader missed.
  const Time delay = world.random.between(2 * second, 8 * second);
  const Time skew = world.random.one_in(2) ? 0 : world.random.up_to(second);
  for (Pod* survivor : {&pod, other}) {
    const Order typed = world.random.one_in(2) ? Order::recover : Order::recover_yes;
    order(world, *survivor, typed, 0, delay + world.random.between(0, skew));
  }
  return true;
}

bool rejoin_on_two(World& world, Pod& pod) {
  Pod* other = peer_of(world, pod);
  if (other == nullptr) return false;
  order(world, pod, Order::rejoin);
  order(world, *other, Order::rejoin);
  return true;
}

bool keep_a_namesake(World& world, Pod& pod) {
  if (!pod.volume.disk.has_data() || !delete_by_force(world, pod)) return false;
  Pod& old = world.pods[twin];
  old.restarts = !is_listed_at_an_old_address(old.volume) || world.random.one_in(2);
  if (!old.restarts) pod.volume = old.volume;  // it moves on a copy, while its original runs
  return true;
}

}  // namespace sim
