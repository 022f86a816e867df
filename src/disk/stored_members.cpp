#include "disk/database.h"
#include "disk/wal.h"
#include "etcd/json.h"
#include "etcd/replies.h"

namespace entrypoint {
namespace {

using nlohmann::json;

enum ChangeType : std::uint64_t { add_voter = 0, update_urls = 2 };

// `attributes` has "peerURLs" and "isLearner".
std::optional<MemberEntry> entry_from(Id id, json attributes) {
  attributes["id"] = id;
  const auto members = parse_peer_list(json::array({attributes}).dump());
  return members ? std::optional(members->at(0)) : std::nullopt;
}

// The file wraps a snapshot in field 2, which has the v2 store as JSON in field 1.
void update_from_file(MemberEntries& members, const Path& file) {
  const std::string bytes = read_file(file, large_file_limit);
  const json store = json::parse(bytes_field(bytes_field(bytes, 2).value(), 1).value());
  const json& stored_members = store.at("/Root/Children/0/Children/members/Children"_json_pointer);
  for (MemberEntry& entry : members) {
    if (!stored_members.contains(hex(entry.id))) continue;
    const std::string text = stored_members.at(hex(entry.id)).at("/Children/raftAttributes/Value"_json_pointer);
    const MemberEntry stored = entry_from(entry.id, json::parse(text)).value();
    entry.peer_urls = stored.peer_urls;
    entry.learner = entry.learner && stored.learner;
  }
}

}  // namespace

std::uint64_t update_from_snapshot(MemberEntries& members, const Path& snap_dir, std::uint64_t up_to) try {
  std::map<std::uint64_t, Path> files;  // named <term>-<index>.snap
  for (const Path& path : fs::directory_iterator(snap_dir)) {
    const std::string stem = path.stem();
    const auto index = parse_number(stem.substr(stem.find('-') + 1), 16);
    if (path.extension() == ".snap" && index && *index <= up_to) files[*index] = path;
  }
  if (files.empty()) return 0;
  update_from_file(members, files.rbegin()->second);
  return files.rbegin()->first;
} catch (const std::exception&) {
  return 0;
}

// A change has its type, the member's ID and the member as JSON in fields 2 to 4.
void update_from_change(MemberEntries& members, std::string_view change) {
  const auto entry = std::ranges::find(members, number_field(change, 3), &MemberEntry::id);
  if (entry == members.end()) return;
  const std::uint64_t type = number_field(change, 2);
  if (type == add_voter) entry->learner = false;
  if (type != update_urls) return;
  const auto moved = read_json(bytes_field(change, 4).value_or(""),
                               [&](const json& member) { return entry_from(entry->id, member).value(); });
  if (moved) entry->peer_urls = moved->peer_urls;
}

}  // namespace entrypoint
