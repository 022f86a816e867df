// Decisions about this member while its etcd runs.
#pragma once

#include "core/facts.h"
#include "core/step.h"

namespace entrypoint {

// The next step towards being a voter under our own peer URL. Refuses only if this member was removed.
Step decide_promotion(const Facts& facts);

// `done` if this member is such a voter, serves, and sees no rival cluster; else a wait that says why not.
Step decide_readiness(const Facts& facts);

}  // namespace entrypoint
