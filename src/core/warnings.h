// What `status` sees coming. These are notes, and leave a cluster healthy.
#pragma once

#include "core/health.h"

namespace entrypoint {

struct Certificate {
  std::string path;
  std::uint64_t expires = 0;  // in Unix seconds
  Duration left{};            // negative once it has
};

// What only this pod knows.
struct Vitals {
  std::uint64_t volume_size = 0, volume_free = 0;  // zero if unknown
  std::map<std::string, std::uint64_t> set_aside;  // the bytes at each path
  std::string set_aside_problem;                   // why that is unknown
  std::vector<Certificate> certificates;
  std::vector<Repair> repairs;
};

void warn_of_member(const MemberHealth& member, const Peer& peer, Health& health);
void warn_of_pod(const Vitals& vitals, Health& health);

}  // namespace entrypoint
