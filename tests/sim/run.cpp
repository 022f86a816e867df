#include "sim/run.h"

#include "sim/boot.h"
#include "sim/process.h"
#include "sim/promises.h"

namespace sim {
namespace {

using entrypoint::Request;
using entrypoint::Ticket;

// A crash between its two renames leaves a database without a WAL.
void set_aside(World& world, Pod& pod) {
  world.count("run: set data aside");
  check_set_aside(world, pod);
  pod.volume = {.disk = {.content = world.random.one_in(4) ? Content::leftovers : Content::nothing}};
}

// The old data stays until it is set aside, but nothing reads it again.
void stage_cluster_of_one(World& world, Pod& pod, const History& grounds) {
  const Ticket ticket = with_fresh_token(world, {.seats = {{.peer_urls = {pod.member().peer_url}}}});
  History& cluster = cluster_of(world, ticket);
  cluster.unproven = grounds.unproven;
  cluster.forsaken = grounds.forsaken;
  pod.volume = {};
  give_data(world, pod, cluster, ticket.seats.front().id);
  pod.volume.stored = pod.volume.committed = 0;
  pod.volume.disk = {.content = Content::staged};
  world.note(&pod, "run: stages cluster {:x}", cluster.id);
}

void stage_recovery(World& world, Pod& pod) {
  Volume& volume = pod.volume;
  if (volume.committed < 0 || !volume.cluster->log[volume.committed]->has_voter(volume.member)) {
    world.note(&pod, "run: gives the recovery up, since etcd cannot force a learner");
    volume.disk.request = Request::none;
    return;
  }
  world.count(volume.asked_by_hand ? "run: recover" : "run: recover unasked");
  check_recovery(world, pod);
  stage_cluster_of_one(world, pod, {.unproven = true});
}

void become_etcd(World& world, Pod& pod, Process& process) {
  entrypoint::Disk& disk = pod.volume.disk;
  pod.beacon.reset();
  world.stir();
  if (process.facts.disk.has_data()) spend_ticket(pod.volume);
  if (disk.request != process.facts.disk.request) return look_again(world, pod, run);

  const Action action = process.step.action;
  world.count(action == Action::restart        ? "run: restart"
              : action == Action::start_joiner ? "run: join"
              : action == Action::found        ? "run: found"
                                               : "run: follow the first founder");
  end_process(world, pod, run);
  if (process.step.needs_promote) start_process(world, pod, promote);
  exec_etcd(world, pod, std::move(process.step));
}

}  // namespace

void show_beacon(World& world, Pod& pod) {
  const entrypoint::Disk& disk = pod.volume.disk;
  if (!disk.blank()) return pod.beacon.reset();
  static const std::optional<Ticket> none;
  const auto& ticket = disk.ticket && disk.ticket->founding() ? disk.ticket : none;
  if (pod.beacon && pod.beacon->ticket == ticket) return;
  pod.beacon = {.name = pod.member().name, .nonce = pod.processes[run].facts.nonce, .ticket = ticket};
  world.stir();
  world.timer(pod, run) = never;  // it is about to look
}

void spend_ticket(Volume& volume) {
  volume.disk.ticket.reset();
  if (volume.disk.request == Request::found_alone) volume.disk.request = Request::none;
}

Ticket with_fresh_token(World& world, Ticket ticket) {
  // The product sorts clusters by ID, so these must not come in order.
  ticket.cluster_id = 0x1000 * (1 + world.random.below(15)) + world.new_id();
  ticket.token = "t" + std::to_string(ticket.cluster_id);
  for (entrypoint::Seat& seat : ticket.seats) seat.id = world.new_id();
  cluster_of(world, ticket);
  return ticket;
}

void act_as_run(World& world, Pod& pod) {
  Process& process = pod.processes[run];
  Volume& volume = pod.volume;
  switch (process.step.action) {
    case Action::set_aside:
      set_aside(world, pod);
      break;
    case Action::drop_request:
      world.count("run: drop a request");
      volume.disk.request = Request::none;
      break;
    case Action::recover:
      stage_recovery(world, pod);
      break;
    case Action::install_staged:
      volume.disk = {.content = Content::data, .member_id = volume.member, .cluster_id = volume.cluster->id};
      break;
    case Action::offer_ticket:
      volume.disk.ticket = with_fresh_token(world, std::move(process.step.ticket));
      break;
    case Action::adopt_ticket:
      volume.disk.ticket = std::move(process.step.ticket);
      break;
    case Action::found:
      if (!world.setting.restore) return become_etcd(world, pod, process);
      world.count("run: restore");
      stage_cluster_of_one(world, pod, cluster_of(world, process.step.ticket));
      break;
    default:
      return become_etcd(world, pod, process);
  }
  look_again(world, pod, run);
}

}  // namespace sim
