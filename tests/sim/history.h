// A cluster, as raft makes it: one log of committed entries, of which each member holds a prefix.
#pragma once

#include <array>
#include <deque>

#include "sim/names.h"
#include "sim/random.h"

namespace sim {

using entrypoint::Id;
using entrypoint::Version;

constexpr Version etcd_3_2{3, 2, 21};  // no hand-over
constexpr Version etcd_3_3{3, 3, 15};  // no learners
constexpr Version etcd_3_4{3, 4, 23};
constexpr Version etcd_3_5{3, 5, 30};  // adds although a voter is down
constexpr Version etcd_3_6{3, 6, 14};
constexpr Version etcd_3_7{3, 7, 1};  // panics on the v2 entries of 3.5 and older

struct Line {
  Id id = 0;
  int ordinal = 0;
  Host host = 0;                // of its peer URL
  Host announced_as = nowhere;  // whose name and client URL it shows, where these are not the usual ones
  bool learner = false;
  bool named = false;
  bool started = false;
  Time added = 0;
  Time started_at = 0;
};

// The membership after some entry of the log.
struct Roster {
  std::vector<Line> lines;
  std::vector<Id> removed;

  const Line* find(Id member) const;
  const Line* at(Host host) const;
  bool has_voter(Id member) const;
  bool has_removed(Id member) const;
  int voters() const;
  int quorum() const { return voters() / 2 + 1; }
  std::string text() const;

  // The lines as the product's parsers would give them.
  const entrypoint::MemberEntries& entries() const;
  mutable entrypoint::MemberEntries cached_entries;
};

// What the keys come to after some entry of the log. Sizes are in bytes.
struct Keys {
  std::uint64_t live = 1 << 20, history = 0;
  std::uint64_t written = live;  // ever, and so by a replay of the whole log
  std::uint64_t revision = 1, compacted = 0;
  entrypoint::RaisedAlarms alarms;

  std::uint64_t size() const { return live + history; }
  bool has(std::string_view alarm) const;
};

struct Pod;

struct History {
  Id id = 0;
  std::vector<const Roster*> log;  // an entry that changes no member repeats the roster
  std::uint64_t term = 1;
  Pod* leader = nullptr;      // of that term, until it stops or steps down
  Time last_change = -never;  // by a call
  Time last_add = -never;
  Time last_removal = -never;
  Version version;            // the lowest of its members'
  Time turn_until = 0;        // when the lease of `rejoin` and `remove` runs out
  std::uint64_t padding = 0;  // entries that change nothing, and are not modelled one by one
  bool has_auth = false;
  std::map<int, Keys> keys_from{{-1, {}}};  // each entry that has changed them
  Time keys_changed = -never;
  bool began_with_snapshot = false;

  // What only the checks know.
  std::vector<Id> used;  // the IDs under which some disk has held data
  Time ticket_made = 0;
  std::array<bool, ordinals> agreed{};  // whose disks have stored its founding ticket
  bool unproven = false;                // it is founded on the operator's word, or without a size
  int proven_blank = most_members;      // else the size at which it was
  const History* recovered_from = nullptr;
  int recovered_on = nowhere;  // an ordinal
  bool recovered_on_a_copy = false;
  Time recovered_at = 0;
  bool forsaken = false;  // a later cluster was allowed to take its place

  int last() const { return static_cast<int>(log.size()) - 1; }
  std::uint64_t index_of(int entry) const { return entry < 0 ? 0 : static_cast<unsigned>(entry) + 1 + padding; }
  const Roster& roster() const { return *log.back(); }
  const Keys& keys_at(int entry) const { return std::prev(keys_from.upper_bound(entry))->second; }
  const Keys& keys() const { return keys_from.rbegin()->second; }
};

}  // namespace sim
