#include "sim/process.h"

#include "sim/kubelet.h"
#include "sim/seam.h"
#include "words/wording.h"

namespace sim {
namespace {

Step run_body(World& world, Pod& pod, Command command, const Body& body) {
  Seam seam(world, pod, command);
  Step outcome = body({seam, *wire_for(seam), *volume_for(seam), *host_for(seam)}, read_settings(world, pod));
  if (world.tracing()) world.note(&pod, "{}: ends: {}", name_of(command), say(outcome.reason));
  return outcome;
}

void reset(World& world, Process& process) {
  process.started = process.watching_since = world.now;
  process.deadline = never;
  process.is_asleep = process.is_doomed = process.has_replaced = false;
  process.step = {};
  process.last_heard.clear();
  process.facts = nullptr;
}

}  // namespace

const char* name_of(Command command) {
  return std::array{"run", "promote", "leave", "reconcile", "by hand", "probe"}[command];
}

entrypoint::Setup read_settings(const World& world, const Pod& pod) {
  using enum Setting::Sizing;
  const Setting& setting = world.setting;
  entrypoint::Setup setup{.self = pod.member(),
                          .service = setting.sizing == members ? "" : service_name,
                          .client_port = client_port,
                          .server_port = peer_port,
                          .metrics_port = setting.sizing == members ? 0 : 3,
                          .in_kubernetes = setting.sizing == statefulset,
                          .founding_wait = entrypoint::default_founding_wait,
                          .recovers_unasked = setting.automatic_recovery,
                          .enables_auth = setting.auth,
                          .restore_from = setting.restore ? "store" : "",
                          .repairs_data = setting.repairs_data,
                          .repairs_space = setting.repairs_space,
                          .compacts_unasked = setting.compacts,
                          .snapshot_count = setting.snapshot_count,
                          .publishes_metrics = setting.publishes_metrics};
  if (setting.endpoint) setup.endpoints = {member_at(outsider).client_url};
  if (setting.sizing == statefulset) setup.size_from = entrypoint::SizeFrom::statefulset;
  if (setting.sizing == replicas || setting.sizing == members) {
    setup.size_from = entrypoint::SizeFrom::settings;
    setup.wanted = first_members(size_in_settings(world, pod));
  }
  return setup;
}

Process& start_process(World& world, Pod& pod, Command command, Body body) {
  end_process(world, pod, command);
  Process& process = pod.processes[command];
  reset(world, process);
  process.fiber = std::make_unique<Fiber>([&world, &pod, &process, command, body = std::move(body)] {
    try {
      process.outcome = run_body(world, pod, command, body);
    } catch (const entrypoint::Failure& failure) {  // outside a job's loop; main() logs it, and exits
      process.outcome = entrypoint::refuse(entrypoint::why::quoted(failure.what()));
    }
  });
  process.outcome = {};
  world.timer(pod, command) = world.now + world.random.up_to(20);
  return process;
}

void end_process(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  if (!process.runs()) return;
  for (Call& call : world.calls) {
    if (call.caller == &process) call.caller = nullptr;  // the call goes on
  }
  world.timer(pod, command) = never;
  process.is_asleep = false;
  // One that has brought its own end about is still on its stack, and unwinds by itself.
  process.is_doomed = process.fiber->is_running();
  if (!process.is_doomed) process.fiber.reset();
  if (command == leave || command == reconcile) tend_soon(world, pod, second);
}

void advance(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  if (process.fiber->resume()) return;
  end_process(world, pod, command);
  process.fiber.reset();
  process.is_doomed = false;
}

Step run_at_once(World& world, Pod& pod, const Body& body) {
  reset(world, pod.processes[probe]);
  return run_body(world, pod, probe, body);
}

}  // namespace sim
