#include "sim/process.h"

#include "core/decide.h"
#include "core/describe.h"
#include "core/health.h"
#include "core/running.h"
#include "sim/calls.h"
#include "sim/commands.h"
#include "sim/promises.h"
#include "sim/run.h"
#include "sim/survey.h"
#include "sim/volume.h"

namespace sim {
namespace {

using Stage = Process::Stage;
using entrypoint::Sizing;

constexpr Time longest_stopwatch = 200 * second;

void want(entrypoint::Facts& facts, int size) {
  facts.sizing = Sizing::known;
  facts.wanted.resize(std::min<std::size_t>(facts.wanted.size(), size));
  while (std::ssize(facts.wanted) < size) facts.wanted.push_back(member_at(static_cast<Host>(facts.wanted.size())));
}

void learn_size(World& world, const Pod& pod, Command command, Process& process) {
  entrypoint::Facts& facts = process.facts;
  const std::size_t before = facts.wanted.size();
  switch (world.setting.sizing) {
    case Setting::Sizing::statefulset:
      if (world.api_down_until > world.now || !asks_for_the_size(facts, command)) {
        facts.sizing = Sizing::unanswered;
        return;
      }
      // It is cached for a second.
      return want(facts, world.size_at(std::max(process.started, world.now - (command == reconcile ? 0 : second))));
    case Setting::Sizing::replicas:
      // Only `reconcile` reads its settings again.
      want(facts, world.size_at(
                      std::max(pod.created, (command == reconcile ? world.now : process.started) - pod.settings_lag)));
      if (facts.wanted.size() != before) process.stopwatches = {};
      return;
    case Setting::Sizing::members:
      return want(facts, world.size);
    case Setting::Sizing::unset:
      return;
  }
}

void begin(World& world, Pod& pod, Command command, Process& process) {
  read_disk(pod.volume, process);
  if (world.setting.sizing == Setting::Sizing::statefulset) process.facts.wanted.clear();
  learn_size(world, pod, command, process);
  const bool plain_restart = command == run && process.facts.disk.has_data() && is_plain_restart(process.facts);
  read_log(pod, command, process.facts);
  if (command == run && (pod.beacon || !plain_restart)) show_beacon(world, pod);
  begin_look(world, pod, process, !plain_restart);
}

// While nothing changes only a stopwatch can end a wait, so the surveys grow rare, and then stop.
void sleep(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  if (world.now >= process.deadline) return end_process(world, pod, command);
  process.stage = Stage::sleeping;
  const Time still = world.now - world.changed;
  const bool outdated =
      world.changed >= process.look.began || process.look.lossy || process.step.action != Action::wait;
  const Time pause = outdated ? world.random.between(second / 10, 2 * second) : 5 * second + 2 * still;
  world.timer(pod, command) = std::min(still > longest_stopwatch ? never : world.now + pause, process.deadline);
}

void decide(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  process.facts.unhealthy_refusals = process.unhealthy_refusals;
  process.stopwatches.measure(process.facts, entrypoint::Duration(world.now));
  if (!process.facts.lasted({entrypoint::Condition::Kind::member_listed, pod.volume.member}, entrypoint::Duration(1))) {
    process.watching_since = world.now;
  }
  Step& step = process.step = decision_of(world, pod, command);
  if (world.tracing() && (step.action != Action::wait || step.reason != process.obstacle)) {
    world.note(&pod, "{}: {}: {}", name_of(command), describe(step), step.reason);
  }
  check_decision(world, pod, command);
  if (step.action == Action::wait) {
    process.obstacle = step.reason;
    if (command == run) show_beacon(world, pod);
    return sleep(world, pod, command);
  }
  process.stage = Stage::acting;
  world.timer(pod, command) = world.now + time_to_act(world, step);
}

void look(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  if (!hear_answers(world, pod, process)) {
    if (!world.random.one_in(2) || !has_heard_enough(process.facts, command)) {
      process.stage = Stage::looking;
      world.timer(pod, command) = world.now + world.random.up_to(600);
      return;
    }
    process.look.lossy = true;
  }
  decide(world, pod, command);
}

void take_answer(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  abandon_call(world, process);
  if (!process.obstacle.empty()) {
    world.note(&pod, "{}: the call fails: {}", name_of(command), process.obstacle);
    process.obstacle += "; " + process.step.hint;
    if (process.stage == Stage::answered) process.step.action = Action::wait;  // asking again at once would not help
    return sleep(world, pod, command);
  }
  if (process.step.action == Action::add_learner || process.step.action == Action::add_voter) {
    pod.volume.disk.ticket = std::move(process.step.ticket);
    world.note(&pod, "run: stores the ticket for seat {:x}", pod.volume.disk.ticket->members.front().id);
  }
  if (command == by_hand && process.step.action == Action::remove) return end_process(world, pod, command);
  const bool removed = command == run && process.step.action == Action::remove;
  if (removed && may_add_without_survey(process.facts, process.step.member)) {
    world.count("run: add without a look");
    process.step = entrypoint::decide(process.facts);
    check_decision(world, pod, command);
    return act(world, pod, command);
  }
  look_again(world, pod, command);
}

const entrypoint::Facts& look_at_once(World& world, Pod& pod) {
  Process& process = start_process(world, pod, by_hand);
  begin(world, pod, by_hand, process);
  while (!hear_answers(world, pod, process)) continue;
  end_process(world, pod, by_hand);
  return process.facts;
}

}  // namespace

Process& start_process(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  process.started = world.now;
  process.deadline = never;
  process.stopwatches = {};
  process.obstacle.clear();
  process.has_new_cluster = process.had_turn = false;
  process.facts.self = pod.member();
  process.facts.nonce = std::to_string(world.random.below(10) * 100'000 + world.new_id());
  process.facts.version = pod.version;
  process.facts.service = world.setting.sizing == Setting::Sizing::members ? "" : service_name;
  process.facts.founding_wait = std::chrono::seconds(35);
  look_again(world, pod, command);
  return process;
}

void look_again(World& world, Pod& pod, Command command) {
  pod.processes[command].stage = Stage::sleeping;
  world.timer(pod, command) = world.now + world.random.up_to(20);
}

void end_process(World& world, Pod& pod, Command command) {
  if (std::exchange(pod.processes[command].stage, Stage::off) == Stage::off) return;
  abandon_call(world, pod.processes[command]);
  History* turn_in = std::exchange(pod.processes[command].turn_in, nullptr);
  if (turn_in != nullptr && turn_in->turn_until == pod.processes[command].turn_until) turn_in->turn_until = 0;
  world.timer(pod, command) = never;
  if (command == leave) world.timer(pod, World::kubelet) = world.now + world.random.up_to(second);
}

void advance(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  switch (process.stage) {
    case Stage::sleeping:
      if (!prepare_look(world, pod, command)) return;
      begin(world, pod, command, process);
      [[fallthrough]];
    case Stage::looking:
      return look(world, pod, command);
    case Stage::acting:
      return act(world, pod, command);
    case Stage::calling:
    case Stage::answered:
      return take_answer(world, pod, command);
    case Stage::off:
      return;
  }
}

Step probe_readiness(World& world, Pod& pod) { return decide_readiness(look_at_once(world, pod)); }

bool probe_status(World& world, Pod& pod) {
  const entrypoint::Health health = assess(look_at_once(world, pod), {});
  const bool healthy = health.problems.empty();
  world.note(&pod, "status: {}", healthy ? std::string_view("healthy") : health.problems.front().message);
  if (healthy) check_healthy(world, pod);
  return healthy;
}

}  // namespace sim
