// What `status` tells: each member's state, and what is wrong. The roles and the codes are part of its JSON.
#pragma once

#include "core/facts.h"

namespace entrypoint {

struct MemberHealth {
  MemberEntry entry;
  std::string role;
  Version version;
  std::optional<std::uint64_t> db_size, db_size_in_use;
  std::optional<std::uint64_t> lag;  // log entries behind the leader
  Texts alarms;
  Reasons errors;
  std::string short_name;  // without its domain, where that tells the members apart
  std::optional<std::uint64_t> quota, revision, fsync_p99_ms;
  bool is_damaged = false;  // its pod waits on data that etcd dies on
};

struct Finding {
  std::string code;
  Reason message;
  Reason command;  // that repairs it, if one does
  Id member = 0;
};

struct Health {
  Id cluster_id = 0, leader = 0;
  bool has_quorum = false;
  std::size_t voters = 0, failures_tolerated = 0;
  std::vector<MemberHealth> members;  // by name
  std::vector<Finding> problems;      // the gravest first; none means healthy
  std::vector<Finding> notes;
  Id own_member = 0;  // whose data this pod's disk has
};

struct Alarms {
  RaisedAlarms raised;
  Reason problem;  // why they are unknown
};

Health assess(const Facts& facts, const Alarms& alarms);

}  // namespace entrypoint
