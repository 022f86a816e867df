// How long each Condition has held. A process that starts again starts them all anew, and so is more patient.
#pragma once

#include "core/facts.h"

namespace entrypoint {

class Stopwatches {
 public:
  // Fills in `facts.ages`: for each condition that holds in this survey, how long it has held in every survey.
  // `now` is from a clock that never jumps.
  void measure(Facts& facts, Duration now);

 private:
  std::map<Condition, Duration> since_;
};

}  // namespace entrypoint
