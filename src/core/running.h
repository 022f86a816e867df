// Decisions about a member whose etcd runs.
#pragma once

#include "core/facts.h"

namespace entrypoint {

// The next step towards being a voter under our own peer URL. Refuses only if this member was removed.
Step decide_promotion(const Facts& facts);

// Done if this member is such a voter, serves, and sees no rival cluster; else a wait that says why not.
Step decide_readiness(const Facts& facts);

// Done once a member may be asked for a snapshot. They are put in `sources`, followers first to spare the leader.
Step decide_snapshot(const Facts& facts, std::vector<Contact>& sources);

}  // namespace entrypoint
