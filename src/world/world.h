// The only way out of a job. There are two worlds: the real one, and the simulation's.
//
// Any call may take long, and the process may be killed in any of them. A call that fails throws a std::runtime_error,
// whose text is for the operator, and may have taken effect all the same.
#pragma once

#include "world/host.h"
#include "world/network.h"
#include "world/volume.h"

namespace entrypoint {

class Clock {
 public:
  virtual ~Clock() = default;
  // Since some moment in the past. It never jumps, and never goes back.
  virtual Duration now() = 0;
  // For at least this long.
  virtual void sleep(Duration time) = 0;
  // What this process has used so far.
  virtual std::chrono::microseconds cpu_time() = 0;
};

struct World {
  Clock& clock;
  Network& network;
  Volume& volume;
  Host& host;
};

}  // namespace entrypoint
