// The two failures that a job tells apart from all others.
#pragma once

#include "core/peer.h"

namespace entrypoint {

// Bad usage or settings, found before anything has changed. It ends any job, with exit status 2.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown where a decision depends on the cause.
struct Failure : std::runtime_error {
  explicit Failure(const Problem& problem) : std::runtime_error(problem.text), cause(problem.cause) {}
  Cause cause;
};

}  // namespace entrypoint
