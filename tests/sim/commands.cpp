#include "sim/commands.h"

#include <algorithm>

#include "core/decide.h"
#include "core/leaving.h"
#include "core/reconciling.h"
#include "core/recovery.h"
#include "core/removing.h"
#include "core/running.h"
#include "sim/calls.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/process.h"
#include "sim/run.h"

namespace sim {
namespace {

using entrypoint::Request;

bool prepare_promotion(World& world, Pod& pod) {
  entrypoint::Disk& disk = pod.volume.disk;
  if (!disk.has_data()) return false;
  const bool founder = disk.ticket && disk.ticket->founding() && disk.ticket->cluster_id == disk.cluster_id;
  if (disk.ticket) spend_ticket(pod.volume);
  if (founder) end_process(world, pod, promote);
  return !founder;
}

// Most of its looks would end in `done`, so only a sample of those is taken.
bool reconcile_is_worth_a_look(World& world, Pod& pod) {
  const Etcd& etcd = pod.etcd;
  if (!etcd.up()) return false;
  if (etcd.leader == 0 && world.setting.automatic_recovery) return true;
  const bool unsettled = world.sizes.size() > 1 || std::ranges::any_of(etcd.view->lines, [&](const Line& line) {
                           return !line.started || line.learner || line.ordinal >= world.size;
                         });
  return etcd.leader == etcd.id ? unsettled || world.random.one_in(8) : unsettled && world.random.one_in(16);
}

// /metrics gives the length of a log where status does not. The chart serves it on a port of its own.
void learn_log_lengths(World& world, Pod& pod, Process& process) {
  for (std::size_t index = 0; index < process.facts.peers.size(); ++index) {
    entrypoint::Peer& peer = process.facts.peers[index];
    const auto seat = std::ranges::find(peer.seats, peer.member_id, &entrypoint::Seat::id);
    if (peer.index != 0 || peer.cluster_id != process.facts.disk.cluster_id) continue;
    if (seat == peer.seats.end() || !seat->started() || world.rough(4)) continue;
    const Pod* other = pod_at(world, process.look.questions[index].address);
    if (other != nullptr && other->etcd.up() && reaches(world, pod, *other)) peer.index = other->volume.committed + 1;
  }
}

Step decision_by_hand(World& world, Pod& pod, Process& process) {
  switch (process.order) {
    case Order::remove:
      return decide_remove(process.facts, member_at(process.target).name, process.target_id);
    case Order::rejoin:
      return decide_rejoin(process.facts);
    case Order::recover_empty:
      return decide_empty_recovery(process.facts);
    default:
      learn_log_lengths(world, pod, process);
      return decide_recovery(process.facts, process.order == Order::recover_yes);
  }
}

void submit_request(World& world, Pod& pod, Request request, bool asked_by_hand) {
  // All but this one lie among the WAL's files.
  if (request != Request::found_alone && pod.volume.disk.blank()) return;
  world.note(&pod, "has a request on its volume");
  pod.volume.disk.request = request;
  pod.volume.asked_by_hand = asked_by_hand;
  world.disturbed = world.now;
  pod.etcd.stage == Etcd::Stage::off ? world.stir() : stop_container(world, pod);
}

void conclude_by_hand(World& world, Pod& pod, const Process& process) {
  end_process(world, pod, by_hand);
  if (process.step.action == Action::set_aside) return submit_request(world, pod, Request::rejoin, true);
  if (process.step.action != Action::done || process.order < Order::recover) return;
  submit_request(world, pod, process.order == Order::recover_empty ? Request::found_alone : Request::recover, true);
}

const char* name_of_call(Action action) {
  switch (action) {
    case Action::add_learner:
      return "call: add a learner";
    case Action::add_voter:
      return "call: add a voter";
    case Action::remove:
      return "call: remove";
    case Action::promote:
      return "call: promote";
    case Action::update_url:
      return "call: update a URL";
    case Action::hand_over:
      return "call: hand over";
    default:
      return nullptr;
  }
}

}  // namespace

const char* name_of(Command command) { return std::array{"run", "promote", "leave", "reconcile", "by hand"}[command]; }

bool prepare_look(World& world, Pod& pod, Command command) {
  if (command == run) show_beacon(world, pod);
  if (command == promote) return prepare_promotion(world, pod);
  if (command != reconcile || reconcile_is_worth_a_look(world, pod)) return true;
  pod.processes[reconcile].stopwatches = {};  // they may not run on over a look that was left out
  return false;
}

bool asks_for_the_size(const Pod& pod, Command command) {
  return command == run ? pod.volume.disk.blank() : command != promote;
}

bool asks_for_leaders(const Pod& pod, Command command) {
  return command != run || pod.volume.disk.blank() || pod.volume.disk.request != Request::none;
}

bool has_heard_enough(const Process& process) { return heard_enough(process.facts); }

Step decision_of(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  switch (command) {
    case run:
      return decide(process.facts);
    case promote:
      return decide_promotion(process.facts);
    case leave:
      return decide_leaving(process.facts);
    case reconcile: {
      const bool may_ask = world.setting.automatic_recovery && process.facts.disk.request == Request::none;
      if (may_ask && may_recover_unasked(process.facts)) return {.action = Action::recover, .reason = "unasked"};
      using enum entrypoint::SizeFrom;
      return decide_reconcile(process.facts,
                              world.setting.sizing == Setting::Sizing::statefulset ? statefulset : settings);
    }
    default:
      return decision_by_hand(world, pod, process);
  }
}

Time time_to_act(World& world, const Step& step) {
  const bool restores = step.action == Action::found && world.setting.restore;
  if (restores || step.action == Action::recover) return world.random.up_to(20 * second);
  return world.random.up_to(world.rough(12) ? 3 * second : 10);
}

void act(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  if (const char* call = name_of_call(process.step.action)) {
    world.count(call);
    return send_call(world, pod, command);
  }
  switch (command) {
    case run:
      return act_as_run(world, pod);
    case reconcile:
      process.stage = Process::Stage::sleeping;
      if (world.changed >= process.look.began || process.look.slow) world.timer(pod, command) = world.now + second;
      if (process.step.action == Action::recover) submit_request(world, pod, Request::recover, false);
      if (process.step.action == Action::drop_request) pod.volume.disk.request = Request::none;
      return;
    case promote:
      if (process.step.action == Action::refuse) return etcd_exits(world, pod, "`promote` stops it");
      return end_process(world, pod, command);
    case by_hand:
      return conclude_by_hand(world, pod, process);
    default:
      return end_process(world, pod, command);
  }
}

void order(World& world, Pod& pod, Order order, int target) {
  if (pod.processes[by_hand].stage != Process::Stage::off) return;
  constexpr std::array texts{"remove", "rejoin", "recover", "recover --yes", "recover --empty"};
  world.note(&pod, "the operator types: {} {}", texts[static_cast<int>(order)],
             order == Order::remove ? std::string_view(member_at(target).name) : "");
  Process& process = start_process(world, pod, by_hand);
  process.deadline = world.now + 20 * second;
  process.order = order;
  process.target = target;
  process.target_id = 0;
}

}  // namespace sim
