// What `status` tells: each member's state, and what is wrong. docs/status.md lists the roles and the codes.
#pragma once

#include "core/facts.h"

namespace entrypoint {

struct MemberHealth {
  Seat seat;
  std::string role;
  Version version;
  std::optional<std::uint64_t> db_size;
  std::optional<std::uint64_t> db_size_in_use;
  std::optional<std::uint64_t> lag;  // log entries behind the leader
  std::vector<std::string> alarms;
  std::vector<std::string> errors;
};

struct Finding {
  std::string code;
  std::string message;
  std::string command;  // that mends it, if one does
  Id member = 0;
};

struct Health {
  Id cluster_id = 0;
  Id leader = 0;
  bool has_quorum = false;
  std::size_t voters = 0;
  std::size_t failures_tolerated = 0;
  std::vector<MemberHealth> members;  // by name
  std::vector<Finding> problems;      // the gravest first; none means healthy
  std::vector<Finding> notes;
};

struct Alarms {
  std::multimap<Id, std::string> raised;  // by member: NOSPACE or CORRUPT
  std::string problem;                    // why they are unknown
};

Health assess(const Facts& facts, const Alarms& alarms);

}  // namespace entrypoint
