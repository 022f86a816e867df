// Runs a job on a stack of its own, so that its calls through the seam can wait for simulated time.
#pragma once

#include <functional>
#include <memory>

namespace sim {

// Thrown inside a fiber to end it. No job catches it, and no job's destructor calls through the seam.
struct Killed {};

class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  // Unwinds it, if it has begun and not ended.
  ~Fiber();

  // From outside: runs it until it pauses or ends, and passes on what it throws. Returns whether it goes on.
  bool resume();
  // From inside.
  void pause();
  bool is_running() const;

 private:
  struct State;
  static void enter();
  std::unique_ptr<State> state_;
};

}  // namespace sim
