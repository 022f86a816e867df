// What a decision returns: one action, and the reason for it. A reason is a value: one of the kinds in reasons.h, with
// the details that this kind declares. Only words/ turns it into a sentence.
#pragma once

#include "core/action.h"

namespace entrypoint {

// Tells the kinds of detail apart that have the same type.
template <typename Value, typename Meaning>
struct Tagged {
  Tagged(Value given) : value(std::move(given)) {}
  bool operator==(const Tagged&) const = default;
  Value value;
};
using MemberId = Tagged<Id, struct AnId>;
using ClusterId = MemberId;
using Bytes = Tagged<std::uint64_t, struct ASize>;
using Minor = Tagged<Version, struct AMinorVersion>;
using OnMember = Tagged<std::string, struct WhereToRunACommand>;  // a name; empty for this member
using ToRemove = Tagged<std::string, struct WhomToRemove>;        // a name or an ID
using Count = std::uint64_t;

struct Doing {
  Doing(const Action& what) : action(std::make_shared<const Action>(what)) {}
  bool operator==(const Doing& other) const { return action->index() == other.action->index(); }
  std::shared_ptr<const Action> action;
};

struct Reason;
using Reasons = std::vector<Reason>;
using Detail =
    std::variant<Text, Texts, Count, MemberId, Bytes, Version, Minor, Duration, OnMember, ToRemove, Doing, Reasons>;

struct ReasonKind {
  const char* name;
  const char* sentence;
  static inline const ReasonKind* last = nullptr;  // all kinds form a list, so that tests can go through them
  const ReasonKind* previous = std::exchange(last, this);
};

struct Reason {
  const ReasonKind* kind = nullptr;  // null for no reason
  std::vector<Detail> details;

  explicit operator bool() const { return kind != nullptr; }
  bool is(const ReasonKind& other) const { return kind == &other; }
  bool operator==(const Reason&) const = default;
};

template <typename... Details>
struct Why : ReasonKind {
  Reason operator()(Details... details) const { return {this, {detail(std::move(details))...}}; }

 private:
  static Detail detail(Reason inner) { return Reasons{std::move(inner)}; }
  static Detail detail(auto plain) { return plain; }
};

struct Step {
  Action action;
  Reason reason;

  template <typename... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(action) || ...);
  }
};

inline Step wait(Reason reason) { return {Wait{}, std::move(reason)}; }
inline Step done(Reason reason) { return {Done{}, std::move(reason)}; }
inline Step refuse(Reason reason) { return {Refuse{}, std::move(reason)}; }

}  // namespace entrypoint
