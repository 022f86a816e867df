#include "sim/keys.h"

#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {
namespace {

void commit_keys(World& world, History& cluster, const Keys& keys) {
  world.note(cluster.leader, "etcd commits revision {}, compacted at {}: {} KiB live, {} KiB of history{}{}",
             keys.revision, keys.compacted, keys.live >> 10U, keys.history >> 10U,
             keys.has("NOSPACE") ? ", NOSPACE" : "", keys.has("CORRUPT") ? ", CORRUPT" : "");
  cluster.keys_from[cluster.last() + 1] = keys;
  cluster.keys_changed = world.now;
  commit(world, cluster, cluster.roster());
}

bool sends_snapshot(const World& world, const Pod& leader) {
  const History& cluster = *leader.etcd.cluster;
  const std::uint64_t usual = leader.version < etcd_3_6.line() ? 100'000 : 10'000;
  const std::uint64_t count = world.setting.snapshot_count != 0 ? world.setting.snapshot_count : usual;
  return cluster.began_with_snapshot || cluster.index_of(cluster.last()) > count;
}

void fill_blank_database(World& world, Pod& pod, int index) {
  const History& cluster = *pod.etcd.cluster;
  Database& database = pod.volume.database;
  if (cluster.leader != nullptr && sends_snapshot(world, *cluster.leader)) {
    database.file = file_size(cluster.leader->volume.database);
    database.variant = cluster.leader->volume.database.variant;
  } else {
    database.file = cluster.keys_at(index).written;
    pod.etcd.has_outgrown_quota = database.file > world.setting.quota;
  }
  check_fresh_copy(world, pod);
}

bool holds_a_voter(const Pod& pod, const History& cluster) {
  const Volume& volume = pod.volume;
  return volume.cluster == &cluster && !volume.is_copy && volume.database.applied >= 0 &&
         cluster.roster().has_voter(volume.member);
}

}  // namespace

const Keys& keys_of(const Database& database) {
  static const Keys none;
  return database.applied < 0 ? none : database.cluster->keys_at(database.applied);
}

std::uint64_t file_size(const Database& database) { return std::max(database.file, keys_of(database).size()); }

std::uint64_t size_in_use(const Database& database) {
  return keys_of(database).has("NOSPACE") ? file_size(database) : keys_of(database).size();
}

std::optional<entrypoint::Hash> hash_of(const Pod& pod, std::uint64_t revision) {
  const Keys& keys = keys_of(pod.volume.database);
  const bool is_stored = revision == keys.compacted && pod.version >= etcd_3_5;
  if (revision != 0 && !is_stored && (revision <= keys.compacted || revision > keys.revision)) return std::nullopt;
  if (revision == 0) revision = keys.revision;
  return {{keys.compacted, revision, pod.volume.database.variant << 40U ^ keys.compacted << 20U ^ revision}};
}

void apply_keys(World& world, Pod& pod, int index) {
  History& cluster = *pod.etcd.cluster;
  Database& database = pod.volume.database;
  if (database.applied < 0) {
    fill_blank_database(world, pod, index);
  } else {
    database.file = file_size(database);
    for (int entry = database.applied + 1; entry <= index; ++entry)
      database.file = std::max(database.file, cluster.keys_at(entry).size());
  }
  database.cluster = &cluster;
  database.applied = index;
  database.version = cluster.version;
}

bool put(World& world, History& cluster, std::uint64_t live, std::uint64_t history) {
  Keys keys = cluster.keys();
  if (!keys.alarms.empty()) return false;
  const std::uint64_t room = world.setting.quota - keys.size();
  live = std::min(live, room);
  history = std::min(history, room - live);
  keys.live += live;
  keys.history += history;
  keys.written += live + history;
  ++keys.revision;
  commit_keys(world, cluster, keys);
  if (file_size(cluster.leader->volume.database) >= world.setting.quota)
    raise_alarm(world, cluster, cluster.leader->etcd.id, "NOSPACE");
  return true;
}

bool delete_keys(World& world, History& cluster) {
  Keys keys = cluster.keys();
  if (keys.has("CORRUPT")) return false;
  keys.history += keys.live - Keys{}.live;
  keys.live = Keys{}.live;
  ++keys.revision;
  commit_keys(world, cluster, keys);
  return true;
}

// An older revision than the newest drops only a part of the history, which is taken for none.
bool compact(World& world, History& cluster, std::uint64_t revision) {
  Keys keys = cluster.keys();
  if (keys.has("CORRUPT") || revision > keys.revision) return false;
  if (revision <= keys.compacted) return true;
  keys.compacted = revision;
  if (revision == keys.revision) keys.history = 0;
  commit_keys(world, cluster, keys);
  return true;
}

void raise_alarm(World& world, History& cluster, Id member, const char* alarm) {
  Keys keys = cluster.keys();
  const entrypoint::RaisedAlarms::value_type raised(member, alarm);
  if (std::ranges::count(keys.alarms, raised) == 0) keys.alarms.insert(raised);
  commit_keys(world, cluster, keys);
}

void clear_alarms(World& world, History& cluster, const entrypoint::RaisedAlarms& alarms) {
  Keys keys = cluster.keys();
  std::erase_if(keys.alarms, [&](const auto& raised) { return std::ranges::count(alarms, raised) > 0; });
  commit_keys(world, cluster, keys);
}

int voters_with(const World& world, const History& cluster, Id variant) {
  return static_cast<int>(std::ranges::count_if(world.pods, [&](const Pod& pod) {
    return holds_a_voter(pod, cluster) && pod.volume.database.variant == variant;
  }));
}

std::optional<Id> variant_of_majority(const World& world, const History& cluster) {
  for (const Pod& pod : world.pods) {
    const Id variant = pod.volume.database.variant;
    if (voters_with(world, cluster, variant) >= cluster.roster().quorum()) return variant;
  }
  return std::nullopt;
}

bool keys_differ(const World& world, const History& cluster) {
  std::set<Id> variants;
  for (const Pod& pod : world.pods) {
    if (holds_a_voter(pod, cluster)) variants.insert(pod.volume.database.variant);
  }
  return variants.size() > 1;
}

}  // namespace sim
