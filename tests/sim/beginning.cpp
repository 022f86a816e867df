#include "sim/beginning.h"

#include "sim/kubelet.h"
#include "sim/process.h"
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/volume.h"

namespace sim {
namespace {

template <typename Value>
Value one_of(Random& random, std::initializer_list<Value> values) {
  return values.begin()[random.below(static_cast<int>(values.size()))];
}

void finish_beginning(World& world, int size) {
  constexpr std::array sizings{"statefulset", "replicas", "members", "no size"};
  const Setting& setting = world.setting;
  world.note(nullptr, "settings: {}{}{}{}{}{}", sizings[static_cast<int>(setting.sizing)],
             setting.reconcile ? ", reconcile" : "", setting.automatic_recovery ? ", automatic recovery" : "",
             setting.auth ? ", auth" : "", setting.restore ? ", restore" : "",
             setting.endpoint ? ", boot as an endpoint" : "");
  world.note(nullptr, "repairs: data {}, space {}, compact {}; corruption checks {}, quota {} MiB, snapshot count {}",
             setting.repairs_data, setting.repairs_space, setting.compacts, setting.corruption_checks,
             setting.quota >> 20U, setting.snapshot_count);
  world.setting.stale_dns = world.random.one_in(2);
  world.sizes.clear();
  resize(world, size);
  world.wear_offs.clear();
}

}  // namespace

void choose_setting(World& world) {
  using enum Setting::Sizing;
  Random& random = world.random;
  Setting& setting = world.setting;
  setting.sizing = one_of(random, {statefulset, statefulset, statefulset, statefulset, replicas, members, unset});
  setting.ails = random.one_in(4);
  setting.reconcile = random.one_in(2) || (setting.ails && random.one_in(2));
  setting.automatic_recovery = setting.reconcile && random.one_in(3);
  setting.restore = random.one_in(5);
  setting.endpoint = random.one_in(16);
  setting.auth = setting.reconcile && random.one_in(4);
  setting.repairs_data = !random.one_in(8);
  setting.repairs_space = !random.one_in(8);
  setting.compacts = random.one_in(2);
  setting.publishes_metrics = random.one_in(8);
  setting.corruption_checks = random.one_in(3);
  setting.snapshot_count = random.one_in(2) ? 2 : 0;
  if (random.one_in(4)) setting.quota = 1 << 30;
  setting.fragmented = setting.quota == 1 << 30 && random.one_in(4);
  setting.unlucky_calls = random.one_in(3);
  for (int left = setting.restore ? random.below(4) : 0; left > 0; --left) world.snapshots.push_back(!random.one_in(3));
  setting.rough_network = random.one_in(2);
  world.image = setting.first_image =
      one_of(random, {etcd_3_2, etcd_3_3, etcd_3_3, etcd_3_4, etcd_3_4, etcd_3_5, etcd_3_5, etcd_3_5, etcd_3_6});
  setting.by_address = setting.sizing != members && random.one_in(16);
}

void begin_moving_in(World& world, int size) {
  const Line line{.id = world.new_id(),
                  .ordinal = outsider,
                  .host = outsider,
                  .announced_as = outsider,
                  .named = true,
                  .started = true};
  History& cluster =
      world.clusters.emplace_back(History{.id = 0x8000, .log = {&world.keep({{line}})}, .version = world.image});
  for (int ordinal = 0; ordinal < size; ++ordinal) {
    Volume& volume = world.pods[ordinal].volume;
    give_data(world, world.pods[ordinal], cluster, line.id);
    volume.stored = volume.committed = 0;
    volume.database = {&cluster, 0, world.image};
    volume.owner = outsider;
    volume.is_copy = true;
  }
  world.count(event, "beginning: copies of a stranger's volume");
  finish_beginning(world, size);
}

// Saves the surveys of a founding. Its log still begins with unstarted member entries, for a replay to show.
void start_cluster(World& world, const std::vector<int>& members, int leader) {
  const bool by_address = world.setting.by_address;
  if (by_address) world.harm("harm: members are listed by addresses, which change");
  Roster roster;
  for (const int ordinal : members) {
    create_pod(world, world.pods[ordinal]);
    const Host host = by_address && ordinal != outsider ? host_at(world.pods[ordinal].address) : ordinal;
    roster.lines.push_back({.id = world.new_id(), .ordinal = ordinal, .host = host, .named = true});
  }
  History& cluster = world.clusters.emplace_back(History{.id = 0x8000, .version = world.image});
  cluster.log.push_back(&world.keep(roster));
  for (Line& line : roster.lines) line.started = true;
  cluster.log.push_back(&world.keep(roster));

  const bool of_first_release = world.random.one_in(4);
  for (const Line& line : roster.lines) {
    Pod& pod = world.pods[line.ordinal];
    give_data(world, pod, cluster, line.id);
    if (!of_first_release) pod.volume.disk.last_start = start_as(pod, line.id);
    pod.etcd_process = 1;
    pod.volume.has_v2_entries = true;
    pod.etcd = {.stage = Etcd::Stage::up, .cluster = &cluster, .id = line.id, .published = true};
    pod.linked_since = -5 * second;
    catch_up(world, pod);
    if (world.setting.fragmented) pod.volume.database.file = 200 << 20;
    if (by_address && line.ordinal != outsider) start_process(world, pod, promote, entrypoint::jobs::promote);
  }
  if (world.tracing()) world.note(nullptr, "cluster {:x} runs: {}", cluster.id, roster.text());
  make_leader(world, world.pods[leader]);
}

void begin_cluster(World& world, int size) {
  std::vector<int> members;
  if (world.setting.endpoint) members.push_back(outsider);
  for (int ordinal = 0; ordinal < size; ++ordinal) members.push_back(ordinal);
  world.sizes.emplace_back(0, size);
  start_cluster(world, members, members[world.random.below(static_cast<int>(members.size()))]);
  finish_beginning(world, size);
}

void begin_schedule(World& world) {
  choose_setting(world);
  const int size = one_of(world.random, {1, 2, 3, 3, 3, 3, 4, 5});
  if (!world.random.one_in(3)) return begin_cluster(world, size);
  if (world.setting.endpoint) {
    start_cluster(world, {outsider}, outsider);
  } else if (world.setting.sizing != Setting::Sizing::unset && world.random.one_in(8)) {
    return begin_moving_in(world, size);
  }
  finish_beginning(world, size);
}

}  // namespace sim
