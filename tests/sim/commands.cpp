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
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/run.h"
#include "sim/volume.h"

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

// Most of its surveys would end in `done`, so only a sample of those is taken.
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
    const auto entry = std::ranges::find(peer.members, peer.member_id, &entrypoint::MemberEntry::id);
    if (peer.index != 0 || peer.cluster_id != process.facts.disk.cluster_id) continue;
    if (entry == peer.members.end() || !entry->started() || world.rough(4)) continue;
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
    case Order::recover_empty_yes:
      return decide_empty_recovery(process.facts, process.order == Order::recover_empty_yes);
    default:
      learn_log_lengths(world, pod, process);
      return decide_recovery(process.facts, process.order == Order::recover_yes);
  }
}

void submit_request(World& world, Pod& pod, Command command, Request request) {
  const Process& process = pod.processes[command];
  entrypoint::Disk& disk = pod.volume.disk;
  world.note(&pod, "has a request on its volume");
  // This one has a file of its own, which is read last. The others lie among the WAL's files.
  if (request == Request::found_alone && disk.request != Request::none && disk.request != request) return;
  if (request != Request::found_alone && disk.content == Content::nothing) disk.content = Content::leftovers;
  disk.request = request;
  disk.survivors = request == Request::recover ? survivors_in(process.facts) : std::vector<std::string>();
  disk.gives_up_data = request == Request::found_alone && process.order == Order::recover_empty_yes;
  pod.volume.asked_by_hand = command == by_hand;
  check_request(world, pod, command, request);
  world.requested = world.now;
  pod.etcd.stage == Etcd::Stage::off ? world.stir() : stop_container(world, pod);
}

// src/pod/turn.cpp. Returns true if the step may be taken now, and otherwise has the process come back.
bool has_turn(World& world, Pod& pod, Process& process) {
  const bool rejoins = process.step.action == Action::set_aside;
  if (process.had_turn || (!rejoins && process.step.contact.client_url.empty())) return true;
  const auto contact = contact_for_a_turn(process.facts, rejoins ? process.facts.disk.member_id : process.target_id);
  if (!contact) return true;
  const auto& peers = process.facts.peers;
  const auto peer = std::ranges::find(peers, contact->client_url, &entrypoint::Peer::client_url);
  History& cluster = *process.look.questions.at(peer - peers.begin()).cluster;
  if (working_leader(world, cluster) != nullptr) {
    if (cluster.turn_until > world.now) {
      world.count("by hand: wait for the turn");
      world.timer(pod, by_hand) = std::min(cluster.turn_until, world.now + second);
      return false;
    }
    process.turn_in = &cluster;
    process.turn_until = cluster.turn_until = world.now + 10 * second;
  }
  process.had_turn = true;
  process.deadline = world.now + 20 * second;
  look_again(world, pod, by_hand);
  return false;
}

void conclude_by_hand(World& world, Pod& pod, Process& process) {
  if (process.step.action == Action::set_aside) process.turn_in = nullptr;  // the turn is left to run out
  end_process(world, pod, by_hand);
  if (process.step.action == Action::set_aside) return submit_request(world, pod, by_hand, Request::rejoin);
  if (process.step.action != Action::done || process.order < Order::recover) return;
  submit_request(world, pod, by_hand, process.order >= Order::recover_empty ? Request::found_alone : Request::recover);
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
  if (command == promote) return prepare_promotion(world, pod);
  if (command == by_hand && world.now < pod.processes[by_hand].typed_at) {
    world.timer(pod, by_hand) = pod.processes[by_hand].typed_at;
    return false;
  }
  if (command != reconcile || reconcile_is_worth_a_look(world, pod)) return true;
  pod.processes[reconcile].stopwatches = {};  // they may not run on over a survey that was left out
  return false;
}

bool asks_for_the_size(const entrypoint::Facts& facts, Command command) {
  return command == run ? needs_size(facts) : command != promote;
}

void read_log(const Pod& pod, Command command, entrypoint::Facts& facts) {
  const bool reads = command == run ? needs_log(facts) : command == by_hand && pod.etcd.stage == Etcd::Stage::off;
  if (reads && facts.disk.has_data()) facts.disk.log = {.committed = static_cast<unsigned>(pod.volume.committed + 1)};
}

bool has_heard_enough(const entrypoint::Facts& facts, Command command) {
  if (command == promote) return decide_promotion(facts).action != Action::wait;
  return command == run && (facts.disk.blank() || facts.disk.request == Request::none) && heard_enough(facts);
}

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
      if (world.setting.automatic_recovery && may_recover_unasked(process.facts))
        return {.action = Action::recover, .reason = "unasked"};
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
  if (command == by_hand && !has_turn(world, pod, process)) return;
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
      if (process.step.action == Action::recover) submit_request(world, pod, reconcile, Request::recover);
      if (process.step.action == Action::drop_request) drop_request(pod.volume);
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
  constexpr std::array texts{"remove",        "rejoin",          "recover",
                             "recover --yes", "recover --empty", "recover --empty --yes"};
  world.note(&pod, "the operator types: {} {}", texts[static_cast<int>(order)],
             order == Order::remove ? std::string_view(member_at(target).name) : "");
  Process& process = start_process(world, pod, by_hand);
  process.deadline = world.now + 20 * second;
  process.typed_at = world.now;
  process.order = order;
  process.target = target;
  process.target_id = 0;
}

}  // namespace sim
