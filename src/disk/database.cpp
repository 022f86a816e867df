#include "disk/database.h"

#include <fmt/format.h>

#include "disk/wal.h"
#include "etcd/replies.h"

namespace entrypoint {
namespace {

constexpr std::size_t entry_limit = 1024;
constexpr std::uint64_t size_when_new = 16 << 10;  // bbolt's first write, which has no bucket yet

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

}  // namespace

std::optional<Database> read_database(const Path& file) try {
  if (!fs::exists(file)) return std::nullopt;
  const BoltFile bolt(file);
  // Each member is stored as the peer port lists it.
  Texts stored;
  for (const auto& [id, member] : bolt.read_bucket("members", entry_limit)) stored.push_back(member);
  const auto members = parse_peer_list(fmt::format("[{}]", fmt::join(stored, ",")));
  if (!members) return std::nullopt;
  RaisedAlarms alarms;
  for (const auto& [alarm, nothing] : bolt.read_bucket("alarm", entry_limit))
    alarms.emplace(number_field(alarm, 1), number_field(alarm, 2) == 1 ? "NOSPACE" : "CORRUPT");
  auto meta = bolt.read_bucket("meta", entry_limit);
  const auto newest = bolt.read_bucket("key", 1);
  const std::string revisions = (newest.empty() ? "" : newest.rbegin()->first) + meta["finishedCompactRev"];
  return Database{
      .members = *members,
      .cluster_version = parse_version(bolt.read_bucket("cluster", entry_limit)["clusterVersion"]).value_or(Version{}),
      .applied = from_big_endian(meta["consistent_index"]),
      .has_keys = !newest.empty(),
      .alarms = std::move(alarms),
      .keys_stamp = std::hash<std::string>()(revisions)};
} catch (const std::runtime_error&) {
  return std::nullopt;
}

bool holds_data(const Path& file) {
  const auto database = read_database(file);
  if (database) return database->applied > 0 || database->has_keys;
  std::error_code missing;
  return fs::file_size(file, missing) > size_when_new && !missing;
}

}  // namespace entrypoint
