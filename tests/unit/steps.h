// Assertions about steps, with messages that can be read.
#pragma once

#include <catch2/catch.hpp>

#include "core/describe.h"

template <>
struct Catch::StringMaker<entrypoint::Action> {
  static std::string convert(entrypoint::Action action) { return describe(entrypoint::Step{.action = action}); }
};

namespace entrypoint::test {

inline void check_step(const Step& step, Action action, const std::string& reason_part = "") {
  CAPTURE(step.reason);
  CHECK(step.action == action);
  CHECK_THAT(step.reason, Catch::Contains(reason_part));
}

}  // namespace entrypoint::test
