// What a member's volume holds.
#pragma once

#include <array>

#include "core/reasons.h"

namespace entrypoint {

enum class Content {
  nothing,
  leftovers,   // of a start that was killed before it could vote, or a database without a WAL
  data,        // a WAL with an entry, a hard state or a snapshot in it
  unreadable,  // a WAL that may be data
  staged,      // a recovery or a restore is complete, and waits to take the place of whatever else is there
};

// What etcd's database, `snap/db`, says. It trails the log by a moment.
struct Database {
  MemberEntries members;
  Version cluster_version;
  std::uint64_t applied = 0;  // the last entry of the log that it holds
  bool has_keys = false;
  RaisedAlarms alarms;
  std::uint64_t keys_stamp = 0;  // changes with each write of a key, and each compaction
};

// How large the database would be after a defragmentation, by a reading of all of it. etcd's own figure lags while an
// alarm stops writes, and counts half-empty pages as full.
struct Usage {
  std::uint64_t with_history = 0;
  std::uint64_t without_history = 0;  // after a compaction too
};

// Where a log ends. As in an election, the greater of two holds every committed entry that the other does.
struct LogEnd {
  std::uint64_t term = 0, index = 0;  // zero if unknown
  auto operator<=>(const LogEnd&) const = default;
};

// What a reading of the whole WAL shows.
struct Log {
  std::uint64_t committed = 0;      // etcd writes this mark late, so acknowledged writes may follow it
  LogEnd end;                       // unknown if it is damaged
  bool is_damaged = false;          // before its last record, which a power cut may tear
  std::uint64_t last_v2_entry = 0;  // after the last raft snapshot; etcd 3.5 and older write these
  bool ran_on_3_6 = false;          // this member has announced itself as only 3.6 and later do
  bool can_take_snapshot = false;   // it ends cleanly, and holds the entry at which the database stands
  MemberEntries members;            // if any: the database's, with the changes that 3.5.1 to 3.5.19 fail to store
};

// Who last started etcd on this data, and which etcd.
struct LastStart {
  Id member_id = 0;
  std::string name, peer_url;
  Version version;
  std::string binary;  // tells one etcd binary from another without running it
  bool operator==(const LastStart&) const = default;
};

// The last time that `run` became etcd on this volume.
struct Attempt {
  std::uint64_t applied = 0;  // what the database held then
  Duration age{};
};

// What was done unasked on a volume, or from beside it. The names are stored, and are labels of a metric.
enum class RepairKind { damaged_data, diverged, defragment, compact, alarm };
constexpr std::array repair_names{"damaged_data", "diverged", "defragment", "compact", "alarm"};
inline const char* name_of(RepairKind kind) { return repair_names.at(static_cast<std::size_t>(kind)); }
constexpr bool replaces_data(RepairKind kind) { return kind <= RepairKind::diverged; }

struct Repair {
  RepairKind kind = RepairKind::damaged_data;
  std::uint64_t count = 0;
  std::uint64_t time = 0;  // of the last one, in Unix seconds
  Duration age{};
  std::string detail;
};

struct Disk {
  Content content = Content::nothing;
  Id member_id = 0, cluster_id = 0;  // with data
  std::string problem;               // why it is unreadable
  bool denied = false;               // that is only for want of permission
  bool garbled = false;              // or because the bytes that were read are no WAL
  std::optional<Ticket> ticket;
  std::optional<Database> database;
  std::optional<LastStart> last_start;  // with data, unless our first release (format 1) was the last to start it
  std::optional<Attempt> last_attempt;
  std::optional<Log> log;  // costly, so only where needs_log() asks for it
  Reason remains;          // keys on a blank disk: a database without a WAL, or data that was set aside

  Request request = Request::none;
  Texts survivors;             // with Request::recover: the peer URLs that answered with data when it was made
  bool gives_up_data = false;  // the operator said --yes: to found alone beside data, or to recover without the WAL
  bool recovery_failed = false;

  void add_log(Log whole) {
    if (database && !whole.members.empty()) database->members = whole.members;
    log = std::move(whole);
  }

  // A disk is blank if etcd would not take it for a member's: it has no ID, and so no vote to remember.
  bool blank() const { return content == Content::nothing || content == Content::leftovers; }
  bool has_data() const { return content == Content::data; }
  bool has_sound_database() const { return database && (database->applied > 0 || database->has_keys); }
  bool has_only_database() const { return (blank() || garbled) && has_sound_database(); }
  bool recovers_past_garbled_wal() const { return garbled && request == Request::recover && gives_up_data; }
  // The last entry that is known to be committed.
  std::uint64_t index() const { return std::max(database ? database->applied : 0, log ? log->committed : 0); }
};

}  // namespace entrypoint
