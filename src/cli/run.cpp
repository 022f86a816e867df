// `run`, and its dry run.

#include <fmt/core.h>

#include "cli/command.h"
#include "core/explain.h"

namespace entrypoint {
namespace {

// Scripts read these, so they stay as they were released, although "seat" is a member everywhere else.
std::string label_of(const Action& action) {
  if (const auto* add = std::get_if<AddMember>(&action))
    return add->as_learner ? "add a seat as a learner" : "add a seat as a voter";
  const auto* removal = std::get_if<RemoveMember>(&action);
  return removal != nullptr ? "remove seat " + hex(removal->member) : say(action);
}

}  // namespace

ExitStatus run_command(const Invocation& invocation) {
  const bool dry_run = invocation.has("dry-run");
  for (const std::string& file : invocation.all("globals"))
    if (fs::is_fifo(file) && !dry_run)
      throw BadInput(file + ": expected a file, not a pipe, since `promote` reads it again");
  RealWorld real(invocation);
  real.begin_preflight();
  if (!dry_run) return report(real, jobs::run(real, real.pod.setup()));

  const auto [facts, step] = jobs::dry_run(real, real.pod.setup());
  if (step.is<Refuse>()) return report(real, step);
  const Program etcd = real.etcd_program(step.is<Restore>() ? Restart{} : step.action);  // as after a restore
  fmt::print("sees: {}\nstep: {}\nreason: {}\ncommand: {}\n", say(explain(facts)), label_of(step.action),
             say(step.reason, real.pod.shell), quoted_command(etcd.arguments));
  return exit_done;
}

}  // namespace entrypoint
