// Assertions about steps and reasons, with messages that can be read.
#pragma once

#include <catch2/catch.hpp>

#include "core/reasons.h"
#include "words/wording.h"

template <>
struct Catch::StringMaker<entrypoint::Reason> {
  static std::string convert(const entrypoint::Reason& reason) {
    return reason ? std::string(reason.kind->name) + ": " + say(reason) : "no reason";
  }
};

namespace entrypoint::test {

// Actions with a certain value, for use where a kind of action is expected.
struct AddLearner {
  static bool fits(const Step& step) { return step.is<AddMember>() && std::get<AddMember>(step.action).as_learner; }
};
struct AddVoter {
  static bool fits(const Step& step) { return step.is<AddMember>() && !AddLearner::fits(step); }
};
template <Request request>
struct Submit {
  static bool fits(const Step& step) {
    return step.is<SubmitRequest>() && std::get<SubmitRequest>(step.action).request == request;
  }
};

// Throws if the step has another kind of action.
template <typename Kind>
Kind action_of(const Step& step) {
  if (!step.is<Kind>()) throw std::logic_error("unexpected step: " + say(step.action) + ": " + say(step.reason));
  return std::get<Kind>(step.action);
}

// Whether the reason, or one that it is made of, is of this kind.
inline bool includes(const Reason& reason, const ReasonKind& kind) {
  if (reason.is(kind)) return true;
  for (const Detail& detail : reason.details) {
    const auto* parts = std::get_if<Reasons>(&detail);
    if (parts != nullptr && std::ranges::any_of(*parts, [&](const Reason& part) { return includes(part, kind); }))
      return true;
  }
  return false;
}

// `text` is for what the operator must be shown: a name, a number or a command.
template <typename Kind>
void check_step(const Step& step, const std::string& text = "") {
  CAPTURE(say(step.action), step.reason);
  if constexpr (requires { Kind::fits(step); }) {
    CHECK(Kind::fits(step));
  } else {
    CHECK(step.is<Kind>());
  }
  if (!text.empty()) CHECK_THAT(say(step.reason), Catch::Contains(text));
}

template <typename Kind>
void check_step(const Step& step, const ReasonKind& kind, const std::string& text = "") {
  check_step<Kind>(step, text);
  CAPTURE(kind.name, step.reason);
  CHECK(includes(step.reason, kind));
}

}  // namespace entrypoint::test
