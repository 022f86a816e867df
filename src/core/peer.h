// One URL that a survey has asked: what was heard there, and what is concluded from that.
#pragma once

#include "core/disk.h"

namespace entrypoint {

// Why a question or a call has failed, as far as a decision depends on it.
enum class Cause {
  none,
  no_answer,
  unresolved,
  refused,   // the connection; all that follow are answers
  bare_503,  // as a proxy answers, or a pod of our first release (format 1 in docs/formats.md) that has data
  refused_login,
  unhealthy_cluster,  // etcd's refusal of a change while it misses a voter
  turn_taken,
  compacted,  // the revision
  volume_in_use,
  other,
};

struct Problem {
  Cause cause = Cause::none;
  std::string text;  // in the words of etcd or of the system

  // Whether etcd has answered, and said no.
  bool is_refusal() const { return cause > Cause::refused; }
};

// What a pod tells of a disk that is not empty.
struct Holding {
  Reason what;
  Id cluster_id = 0, member_id = 0;  // with a WAL that can be read
  std::uint64_t index = 0;           // see Disk::index()
  bool joins = false;                // it holds only remains, and so joins as a blank pod does
  LogEnd end;                        // where the whole WAL was read
  bool is_damaged = false;           // see damage.h
  bool operator==(const Holding&) const = default;
};

// A beacon is what a waiting pod answers on its peer port, in place of etcd. It says what the pod's disk holds.
struct Beacon {
  std::string name;
  std::string nonce;              // a random word that names this one process
  std::optional<Ticket> ticket;   // a founding one
  std::optional<Holding> data;    // without it, the beacon proves an empty disk
  bool claims = false;            // it is about to start a cluster of its own; see claims.h
  std::string waits_for;          // the name of a reason
  std::uint64_t waits_since = 0;  // in Unix seconds; the Network fills this in
  bool operator==(const Beacon&) const = default;
};

struct Lookup {
  Texts addresses;            // sorted
  bool no_such_name = false;  // DNS said so; without addresses and without this, it did not answer
};

// A member's own view, which may be stale. It is empty on a joiner that has not synced.
struct MemberList {
  Id cluster_id = 0;
  Id answering = 0;  // only a client port tells
  MemberEntries members;
};

struct Versions {
  Version server, cluster;  // the cluster's is unknown before the first election
};

struct Status {
  Id cluster_id = 0, member_id = 0;
  Version version;
  Id leader = 0;
  std::uint64_t term = 0, index = 0;  // of the last committed entry
  std::uint64_t db_size = 0, db_size_in_use = 0;
  Texts errors, alarms;  // every member repeats every alarm
  bool corrupt = false;  // one of them is CORRUPT
  std::uint64_t revision = 0;
};

// From etcd's /metrics, which needs neither a quorum nor a login, and does not say whose they are. Zero means unknown.
struct Metrics {
  std::uint64_t log_length = 0;
  std::uint64_t quota = 0;
  std::uint64_t compacted = 0;  // a revision
  std::uint64_t heap = 0;       // in bytes; it holds all of the log that a leader can send
  Duration fsync_p99{};         // of the WAL since etcd started, rounded up to a bucket of the histogram
  std::uint64_t slow_fsyncs = 0;
};
constexpr std::uint64_t no_quota = std::uint64_t{1} << 53U;

// Of a member's keys and their history, between two revisions.
struct Hash {
  std::uint64_t compacted = 0, revision = 0, value = 0;
  auto operator<=>(const Hash&) const = default;
};

// The answers as they came. What was not asked, or not answered, is zero or empty.
struct Heard {
  Problem problem;  // with the first question
  Beacon beacon;
  MemberList list;         // a peer port gives it even without a quorum
  bool tombstone = false;  // for the member ID on our disk: that ID was removed
  Versions versions;

  std::string client_url;    // where the rest was asked
  bool anonymously = false;  // without any secret of ours
  Status status;
  Problem status_problem;
  std::optional<Problem> health;  // asked where there is no status; Cause::none means healthy
  Metrics metrics;
  bool may_be_anothers = false;  // they came from a listed address, which may have passed to another pod
};

// Why a peer was asked.
enum class Source {
  name,      // it is this member or a wanted one
  service,   // an address of the Service, or the Service's name if that gave none
  endpoint,  // a client URL from the settings
  list,      // a member list has it, or our disk
  namesake,  // DNS gives this address, which is not ours, for our name
};

enum class Presence {
  silent,      // a time-out, a TLS error, a garbled reply: anything may be there
  unresolved,  // for the Service's name this is NXDOMAIN; for other names, any failed look-up
  refused,
  blank,   // a beacon of an empty disk
  holder,  // a beacon with `data`
  etcd,
};

// A member may be reached under several URLs.
struct Peer {
  Source source = Source::name;
  std::string url;          // a peer URL, or a client URL of an endpoint or from an endpoint's list
  std::string name;         // with Source::name
  Id expected_cluster = 0;  // for a client URL from a list, which may lead to somebody else
  Heard heard;

  // What conclude() makes of that.
  Presence presence = Presence::silent;
  Id cluster_id = 0;
  Id member_id = 0;         // until its client port answers: that of the entry which has this URL
  Status status;            // if it is this member's own
  bool has_leader = false;  // which may be so although `status` names none
  std::string client_url;   // set if calls can be sent there
  Reason error;             // why less is known than was asked

  const MemberEntries& members() const { return heard.list.members; }
  const Beacon& beacon() const { return heard.beacon; }
  Version version() const { return heard.versions.server; }
  Version cluster_version() const { return heard.versions.cluster; }
  // The entry of its own list that has its URL, or else its name. Null if there is none.
  const MemberEntry* own_entry() const;

  bool surely_absent() const { return runs_no_etcd() && presence != Presence::holder; }  // a time-out is no absence
  bool runs_no_etcd() const { return presence != Presence::silent && presence != Presence::etcd; }
  bool waits() const { return presence == Presence::blank || presence == Presence::holder; }
  bool is_bare_address() const { return source == Source::service || source == Source::namesake; }
  bool unsynced() const { return presence == Presence::etcd && members().empty(); }  // so it may be of any cluster
};

// To be called whenever `peer.heard` has grown.
void conclude(Peer& peer);

}  // namespace entrypoint
