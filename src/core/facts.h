// Everything that a decision may rest on: one look at the disk, the settings and the peers.
#pragma once

#include <map>
#include <optional>

#include "core/model.h"

namespace entrypoint {

enum class Content {
  nothing,
  leftovers,   // of a start that was killed before it could vote, or a database without a WAL
  data,        // a WAL with an entry, a hard state or a snapshot in it
  unreadable,  // a WAL that may be data
  staged,      // a recovery or a restore is complete, and waits to take the place of whatever else is there
};

// What an operator's command left on the volume for `run`.
enum class Request { none, rejoin, recover, found_alone };

struct Disk {
  Content content = Content::nothing;
  Id member_id = 0;     // with data
  Id cluster_id = 0;    // with data
  std::string problem;  // why it is unreadable
  bool denied = false;  // that is only for want of permission
  std::optional<Ticket> ticket;
  Request request = Request::none;

  bool blank() const { return content == Content::nothing || content == Content::leftovers; }
  bool has_data() const { return content == Content::data; }
};

// What a blank pod shows on its peer port.
struct Beacon {
  std::string name;
  std::string nonce;             // of that process
  std::optional<Ticket> ticket;  // a founding one
};

// Why a peer was asked.
enum class Source {
  name,      // it is this member or a wanted one
  service,   // an address of the Service, or the Service's name if that gave none
  endpoint,  // a client URL from the settings
  list,      // a member list has it
};

enum class Presence {
  silent,      // a time-out, a TLS error, a garbled reply: anything may be there
  unresolved,  // for the Service's name this is NXDOMAIN; for other names, any failed look-up
  refused,
  beacon,
  etcd,
};

// What one URL said. A member may be reached under several.
struct Peer {
  Source source = Source::name;
  std::string url;   // a peer URL, but for Source::endpoint
  std::string name;  // with Source::name
  Presence presence = Presence::silent;
  std::string error;  // why less is known than was asked
  Beacon beacon;

  // From etcd's peer port, which answers without quorum.
  Id cluster_id = 0;
  std::vector<Seat> seats;  // its own view, which may be stale; empty on a joiner that has not synced
  bool removed_us = false;  // it holds a tombstone for the ID on our disk
  Version version;
  Version cluster_version;

  // From its client port.
  Id member_id = 0;        // until that answers: the seat that has this URL
  std::string client_url;  // set if calls can be sent there
  bool has_leader = false;
  Id leader = 0;  // may be unknown even with has_leader
  std::uint64_t term = 0;
  std::uint64_t index = 0;  // of the last committed entry
  std::uint64_t db_size = 0;
  std::uint64_t db_size_in_use = 0;     // from etcd 3.4
  std::vector<std::string> complaints;  // etcd's own

  // A time-out is no absence.
  bool surely_absent() const { return presence != Presence::silent && presence != Presence::etcd; }
  // An etcd that may be of any cluster.
  bool unsynced() const { return presence == Presence::etcd && seats.empty(); }
};

enum class Sizing {
  known,
  unset,       // the settings have no size
  unanswered,  // the StatefulSet was not asked or gave no answer
};

// Something whose duration matters. See stopwatches.h.
struct Condition {
  enum class Kind {
    nobody_there,      // every candidate is definitely absent
    size_unanswered,   // see Sizing
    sole_survivor,     // see is_sole_survivor()
    founding_alone,    // the disk has a request to found alone, and a ticket for that
    rejoin_requested,  // the disk has that request
    name_unpublished,  // DNS does not give our address
    seat_silent,       // subject: the ID of a seat that does not answer as etcd
    seat_unstarted,    // subject: its ID
    seat_listed,       // subject: the ID of a seat in our disk's cluster, while that has a leader
    peer_joining,      // subject: the ordinal of a blank member that has a cluster with a leader to join
  };
  Kind kind = Kind::nobody_there;
  std::uint64_t subject = 0;

  auto operator<=>(const Condition&) const = default;
};

struct Facts {
  Member self;
  std::string nonce;    // of this process
  Version version;      // of our own etcd, if it was asked
  std::string service;  // the headless Service's full name; empty with `members`
  Duration founding_wait{};

  Sizing sizing = Sizing::unset;
  std::string size_problem;    // with Sizing::unanswered
  std::vector<Member> wanted;  // with Sizing::known, by ordinal

  Disk disk;
  std::vector<Peer> peers;
  bool name_published = true;  // DNS itself, not /etc/hosts, gives our address
  std::map<Condition, Duration> ages;

  bool past_wanted_size() const { return sizing == Sizing::known && self.ordinal >= wanted.size(); }

  // Whether a condition holds, and has held in every look for this long.
  bool lasted(Condition condition, Duration time) const {
    const auto age = ages.find(condition);
    return age != ages.end() && age->second >= time;
  }
};

}  // namespace entrypoint
