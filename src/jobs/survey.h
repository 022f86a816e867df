// A survey asks every candidate at once, and then every member that their lists name.
#pragma once

#include "world/network.h"

namespace entrypoint {

struct Scope {
  Depth depth = Depth::leaders;
  Duration deadline = survey_deadline;
  // Where this holds, the survey ends `grace` later without the answers that are still out.
  std::function<bool(const Facts&)> enough;
  Duration grace = survey_grace;
  bool peek_first = false;   // CoreDNS denies a name for 30 s once its address was asked for too early
  bool asks_service = true;  // its addresses double the TLS handshakes
};

// Fills in `peers`, `name_published` and `name_taken` from the rest of the facts. Asks this member, the wanted ones,
// the Service's addresses, the endpoints, and in doubt those that the disk lists.
void survey_peers(Facts& facts, Network& network, const Scope& scope);

// For the members of our cluster that have not told it in their status, as without a quorum.
void ask_for_log_lengths(Facts& facts, Network& network);

}  // namespace entrypoint
