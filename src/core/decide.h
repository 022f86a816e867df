// How a pod starts: the decision table of docs/decisions.md.
#pragma once

#include "core/facts.h"
#include "core/step.h"

namespace entrypoint {

// The next step of `run`. The first rule that matches wins.
Step decide(const Facts& facts);

// Whether a look may end here, and take the peers that have yet to answer as silent.
// Any peer may be silent in any look, so this saves time and has no bearing on safety.
bool heard_enough(const Facts& facts);

}  // namespace entrypoint
