// The only memory that a process keeps from one look to the next. Losing it makes a pod more patient, never bolder.
#pragma once

#include "core/facts.h"

namespace entrypoint {

class Stopwatches {
 public:
  // Fills in `facts.ages`: for each condition that holds in this look, how long it has held in every look.
  // `now` is from a clock that never jumps.
  void measure(Facts& facts, Duration now);

 private:
  std::map<Condition, Duration> since_;
};

}  // namespace entrypoint
