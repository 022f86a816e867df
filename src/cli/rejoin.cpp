// `rejoin`: leaves a request on the volume; `run` sets the data aside.

#include "cli/command.h"
#include "core/removing.h"
#include "pod/request.h"

namespace entrypoint {
namespace {

ExitStatus rejoin(const Invocation& invocation) {
  Pod pod = invocation.pod();
  const Step step = decide_rejoin(pod.look_around());
  if (step.action != Action::set_aside) return report(step);
  return report(done_because(step.reason + "; " + submit_request(pod.volume(), Request::rejoin)));
}

}  // namespace

Command rejoin_command() {
  return {
      .name = "rejoin", .summary = "Have this pod set its data aside and join as a new member, once", .main = rejoin};
}

}  // namespace entrypoint
