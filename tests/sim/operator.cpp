#include "sim/operator.h"

#include "sim/process.h"
#include "sim/promises.h"
#include "words/wording.h"

namespace sim {
namespace {

namespace jobs = entrypoint::jobs;
using entrypoint::Setup;

// From a laptop, with this pod's client URL as the endpoint.
Setup as_a_visitor(const Setup& setup) { return {.endpoints = {setup.self.client_url}}; }

}  // namespace

void order(World& world, Pod& pod, Order order, int target, Time delay) {
  if (pod.processes[by_hand].runs()) return;
  constexpr std::array texts{"remove",        "rejoin",          "recover",
                             "recover --yes", "recover --empty", "recover --empty --yes",
                             "defrag",        "defrag --compact"};
  const std::string& name = member_at(target).name;
  world.note(&pod, "the operator types: {} {}", texts[static_cast<int>(order)], order == Order::remove ? name : "");
  const bool visits = (order == Order::remove || order >= Order::defrag) && !world.calm && world.random.one_in(4);
  Process& process = start_process(world, pod, by_hand, [=, &name](entrypoint::World seam, const Setup& setup) {
    if (order == Order::remove) return jobs::remove(seam, visits ? as_a_visitor(setup) : setup, name);
    if (order == Order::rejoin) return jobs::rejoin(seam, setup);
    if (order >= Order::defrag)
      return jobs::defrag(seam, visits ? as_a_visitor(setup) : setup, order == Order::defrag_compact,
                          entrypoint::default_timeout);
    return jobs::recover(seam, setup, order >= Order::recover_empty,
                         order == Order::recover_yes || order == Order::recover_empty_yes);
  });
  process.order = order;
  process.target = target;
  world.timer(pod, by_hand) += delay;
}

Step probe_readiness(World& world, Pod& pod) {
  Step verdict = run_at_once(world, pod, jobs::check_readiness);
  if (verdict.is<entrypoint::Done>()) check_ready(world, pod);
  return verdict;
}

bool probe_status(World& world, Pod& pod) {
  const Step verdict = run_at_once(world, pod, [](entrypoint::World seam, const Setup& setup) {
    const entrypoint::Health health = jobs::check_health(seam, setup);
    for (const auto* findings : {&health.problems, &health.notes}) {
      for (const entrypoint::Finding& finding : *findings) seam.host.log(entrypoint::Level::info, finding.message);
    }
    return health.problems.empty() ? entrypoint::done({}) : entrypoint::refuse(health.problems.front().message);
  });
  if (verdict.is<entrypoint::Done>()) check_healthy(world, pod);
  return verdict.is<entrypoint::Done>();
}

void probe_other_commands(World& world, Pod& pod) {
  run_at_once(world, pod, [](entrypoint::World seam, const Setup& setup) { return jobs::dry_run(seam, setup).second; });
  if (run_at_once(world, pod, jobs::check_prune).is<entrypoint::Done>()) check_prune(world, pod);
  std::vector<entrypoint::Contact> sources;
  run_at_once(world, pod, [&](entrypoint::World seam, const Setup& setup) {
    return jobs::find_snapshot_sources(seam, world.random.one_in(2) ? as_a_visitor(setup) : setup, {}, sources);
  });
  for (const entrypoint::Contact& source : sources) check_snapshot_source(world, pod, host_in(source.client_url));
}

}  // namespace sim
