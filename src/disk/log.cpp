#include <fcntl.h>
#include <fmt/format.h>

#include <fstream>
#include <protozero/pbf_writer.hpp>

#include "disk/database.h"
#include "disk/wal.h"
#include "os/files.h"

namespace entrypoint {
namespace {

// Fields of an entry's request. A v2 request has its method under the number that a v3 request keeps for a v2 one.
constexpr std::uint32_t v2_request = 2;
constexpr std::uint32_t member_attributes = 1301;
constexpr std::uint64_t remove_node = 1;  // a change of members has its type and its member in fields 2 and 3

struct Scan {
  bool sound = true;
  bool torn = false;              // only its very last record is unsound, as after a power cut
  std::uint64_t sound_bytes = 0;  // of the last file that was read
  std::optional<std::uint64_t> crc;
  std::string metadata;
  std::string hard_state;  // term, vote and commit, in fields 1 to 3
  std::uint64_t last_index = 0;
  std::uint64_t last_term = 0;
  LogEnd last_snapshot;
  std::uint64_t applied_term = 0;
  std::set<std::uint64_t> snapshots;
  std::set<std::uint64_t> v2_entries;
  std::map<std::uint64_t, std::string> changes;  // of members, by index
  bool ran_on_3_6 = false;

  bool can_take_snapshot() const { return sound && applied_term != 0; }
};

// An entry has its type, term, index and request in fields 1 to 4, and replaces all from its index on.
void note_entry(Scan& scan, std::string_view entry, const Disk& disk) {
  scan.last_index = number_field(entry, 3);
  scan.last_term = number_field(entry, 2);
  scan.v2_entries.erase(scan.v2_entries.lower_bound(scan.last_index), scan.v2_entries.end());
  if (disk.database && scan.last_index == disk.database->applied) scan.applied_term = scan.last_term;
  const std::string_view request = bytes_field(entry, 4).value_or("");
  scan.changes.erase(scan.changes.lower_bound(scan.last_index), scan.changes.end());
  if (number_field(entry, 1) != 0) {
    scan.changes[scan.last_index] = request;
    return;
  }
  if (bytes_field(request, v2_request)) scan.v2_entries.insert(scan.last_index);
  const auto attributes = bytes_field(request, member_attributes);
  if (attributes && number_field(*attributes, 1) == disk.member_id) scan.ran_on_3_6 = true;
}

void note_record(Scan& scan, const WalRecord& record, const Disk& disk) {
  if (scan.crc && !record.follows(*scan.crc)) throw std::runtime_error("a record fails its checksum");
  if (record.type == WalRecord::entry) note_entry(scan, record.data, disk);
  if (record.type == WalRecord::metadata) scan.metadata = record.data;
  if (record.type == WalRecord::state) scan.hard_state = record.data;
  if (record.type == WalRecord::snapshot) {
    scan.last_snapshot = {.term = number_field(record.data, 2), .index = number_field(record.data, 1)};
    scan.snapshots.insert(scan.last_snapshot.index);
  }
  scan.crc = record.crc;
  scan.sound_bytes += record.size;
}

Scan scan_files(const std::vector<Path>& files, const Disk& disk) {
  Scan scan;
  for (const Path& path : files) {
    std::ifstream file(path, std::ios::binary);
    if (!file) checked(-1, path.string());
    try {
      scan.sound_bytes = 0;
      while (const auto record = read_record(file)) note_record(scan, *record, disk);
    } catch (const std::runtime_error&) {
      scan.sound = false;
      scan.torn = path == files.back() && only_zeros_remain(file);
      break;
    }
  }
  return scan;
}

std::string committing(const Scan& scan, std::uint64_t index) {
  const std::string_view hard_state = scan.hard_state;
  std::string bytes;
  protozero::pbf_writer state(bytes);
  state.add_uint64(1, std::max(number_field(hard_state, 1), scan.last_term));
  state.add_uint64(2, number_field(hard_state, 2));
  state.add_uint64(3, std::max(number_field(hard_state, 3), index));
  return bytes;
}

std::string snapshot_of(const Database& database, std::uint64_t term) {
  std::string ids;
  for (const MemberEntry& entry : database.members)
    protozero::pbf_writer(ids).add_uint64(entry.learner ? 2 : 1, entry.id);
  std::string bytes;
  protozero::pbf_writer snapshot(bytes);
  snapshot.add_uint64(1, database.applied);
  snapshot.add_uint64(2, term);
  snapshot.add_message(3, ids);
  return bytes;
}

MemberEntries current_members(const Database& database, const Path& snap_dir, const Scan& scan) {
  MemberEntries members = database.members;
  const std::uint64_t from = update_from_snapshot(members, snap_dir, database.applied);
  for (const auto& [index, change] : scan.changes)
    if (index > from && index <= database.applied) update_from_change(members, change);
  return members;
}

}  // namespace

Log DataDirectory::read_log(const Disk& disk) {
  const Scan scan = scan_files(wal_files(wal_dir_), disk);
  Log log{.committed = number_field(scan.hard_state, 3),
          .end = {scan.last_term, scan.last_index},
          .is_damaged = !scan.sound && !scan.torn,
          .last_v2_entry = scan.v2_entries.empty() ? 0 : *scan.v2_entries.rbegin(),
          .ran_on_3_6 = scan.ran_on_3_6,
          .can_take_snapshot = scan.can_take_snapshot()};
  if (scan.last_snapshot.index <= log.committed) log.end = std::max(log.end, scan.last_snapshot);
  if (log.is_damaged) log.end = {};
  const auto covering = scan.snapshots.lower_bound(log.last_v2_entry);
  if (covering != scan.snapshots.end() && *covering <= log.committed) log.last_v2_entry = 0;
  if (disk.database && disk.database->cluster_version.line() == Version{3, 5, 0})
    log.members = current_members(*disk.database, snap_dir(), scan);
  return log;
}

std::uint64_t commit_whole_log(const Path& wal_dir, const Disk& disk) {
  const std::vector<Path> files = wal_files(wal_dir);
  const Scan scan = scan_files(files, disk);
  const std::uint64_t committed = number_field(scan.hard_state, 3);
  // etcd would stop at its own removal.
  const auto removal = std::find_if(scan.changes.upper_bound(committed), scan.changes.end(), [&](const auto& change) {
    return number_field(change.second, 2) == remove_node && number_field(change.second, 3) == disk.member_id;
  });
  const std::uint64_t last = removal == scan.changes.end() ? scan.last_index : removal->first - 1;
  if (last <= committed || !(scan.sound || scan.torn)) return committed;
  std::uint64_t crc = scan.crc.value_or(0);
  fs::resize_file(files.back(), scan.sound_bytes);
  write_all(open_file(files.back(), O_WRONLY | O_APPEND), encode_record(WalRecord::state, committing(scan, last), crc),
            files.back());
  return last;
}

// Adds a WAL file, so that etcd 3.7 replays nothing from before it. No existing byte changes, and older releases, which
// want a file for a snapshot, pass the declaration over.
void DataDirectory::note_snapshot(const Disk& disk) {
  const std::vector<Path> files = wal_files(wal_dir_);
  const Scan scan = scan_files(files, disk);
  // Files are named <sequence>-<first index>.wal.
  const auto sequence = files.empty() ? std::nullopt : parse_number(files.back().stem().string().substr(0, 16), 16);
  if (!scan.can_take_snapshot() || !disk.database || !sequence) throw std::runtime_error("the WAL has changed");
  std::uint64_t crc = scan.crc.value_or(0);
  std::string bytes = encode_record(WalRecord::checksum, "", crc);
  bytes += encode_record(WalRecord::metadata, scan.metadata, crc);
  // etcd takes a snapshot for valid only up to the commit mark, which it writes late.
  bytes += encode_record(WalRecord::state, committing(scan, disk.database->applied), crc);
  bytes += encode_record(WalRecord::snapshot, snapshot_of(*disk.database, scan.applied_term), crc);
  write_durably(wal_dir_ / fmt::format("{:016x}-{:016x}.wal", *sequence + 1, scan.last_index + 1), bytes);
}

}  // namespace entrypoint
