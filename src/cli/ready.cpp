// `ready`: the readiness probe.

#include <fmt/core.h>

#include "cli/command.h"
#include "core/running.h"

namespace entrypoint {
namespace {

ExitStatus ready(const Invocation& invocation) {
  Pod pod = invocation.pod();
  Facts facts = pod.local_facts();
  const auto is_ready = [](const Facts& heard) { return decide_readiness(heard).action == Action::done; };
  // The long grace is for a second cluster to be heard.
  if (facts.disk.has_data())
    pod.observe(facts, {.depth = Depth::own_health, .enough = is_ready, .grace = Duration(500)});
  const Step verdict = decide_readiness(facts);
  fmt::print("{}: {}\n", verdict.action == Action::done ? "ready" : "not ready", verdict.reason);
  return verdict.action == Action::done ? exit_done : exit_failed;
}

}  // namespace

Command ready_command() {
  return {.name = "ready",
          .summary = "Exit 0 if this member is a voter that serves, and no second cluster answers",
          .main = ready};
}

}  // namespace entrypoint
