// `promote`: what `run` cannot finish before etcd runs. It is spawned just before the exec.

#include "cli/command.h"
#include "core/running.h"

namespace entrypoint {
namespace {

Step next_step(Pod& pod) {
  Facts facts = pod.local_facts();
  if (!facts.disk.has_data()) return wait_because("etcd has not written its log yet");
  if (const auto& ticket = facts.disk.ticket) {
    pod.volume().spend_ticket();
    if (ticket->founding() && ticket->cluster_id == facts.disk.cluster_id)
      return done_because("a founder is a voter from the start");
  }
  pod.observe(facts, {.enough = [](const Facts& heard) { return decide_promotion(heard).action != Action::wait; }});
  return decide_promotion(facts);
}

ExitStatus promote(const Invocation& invocation) {
  Pod pod = invocation.pod();
  const auto etcd = etcd_process(pod.volume());
  const auto etcd_runs = [&] { return etcd && etcd_process(pod.volume()) == etcd; };
  return report(pod.pursue([&] { return next_step(pod); }, etcd_runs));
}

}  // namespace

Command promote_command() {
  return {.name = "promote",
          .summary = "Make this member a voter under its right URL; `run` starts this itself",
          .main = promote};
}

}  // namespace entrypoint
