#include "sim/run.h"

#include "core/claims.h"
#include "core/decide.h"
#include "core/ownership.h"
#include "sim/boot.h"
#include "sim/process.h"
#include "sim/promises.h"
#include "sim/volume.h"

namespace sim {
namespace {

using entrypoint::Ticket;

// A crash between its two renames leaves a database without a WAL.
void set_aside(World& world, Pod& pod) {
  world.count("run: set data aside");
  check_set_aside(world, pod);
  Volume& volume = pod.volume;
  const Database database = world.random.one_in(4) ? std::exchange(volume.database, {}) : Database{};
  move_aside(volume);
  if (database.cluster != nullptr) volume.disk.content = Content::leftovers;
  volume.database = database;
  pod.processes[run].has_new_cluster = false;
}

// The old data stays until it is set aside, but nothing reads it again.
void stage_cluster_of_one(World& world, Pod& pod, const History& grounds, Id predecessor = 0) {
  const Ticket ticket = with_fresh_token(world, {.members = {{.peer_urls = {pod.member().peer_url}}}}, predecessor);
  History& cluster = cluster_of(world, ticket);
  cluster.unproven = grounds.unproven;
  cluster.forsaken = grounds.forsaken;
  cluster.recovered_from = pod.volume.database.cluster;
  cluster.recovered_on = pod.ordinal;
  cluster.recovered_at = world.now;
  move_aside(pod.volume);
  give_data(world, pod, cluster, ticket.members.front().id);
  pod.volume.stored = pod.volume.committed = 0;
  pod.volume.database = {&cluster, 0, pod.version};
  pod.volume.disk = {.content = Content::staged};
  note_start(pod, pod.volume.member);
  world.note(&pod, "run: stages cluster {:x}", cluster.id);
}

void stage_recovery(World& world, Pod& pod) {
  Volume& volume = pod.volume;
  const entrypoint::Facts& facts = pod.processes[run].facts;
  if (facts.disk.has_data() &&
      (volume.committed < 0 || !volume.cluster->log[volume.committed]->has_voter(volume.member))) {
    world.note(&pod, "run: gives the recovery up, since etcd cannot force a learner");
    drop_request(volume);
    volume.disk.recovery_failed = true;
    return;
  }
  world.count(volume.asked_by_hand ? "run: recover" : "run: recover unasked");
  check_recovery(world, pod);
  stage_cluster_of_one(world, pod, {.unproven = true}, has_lost_all_addresses(facts) ? facts.disk.cluster_id : 0);
}

void become_etcd(World& world, Pod& pod, Process& process) {
  entrypoint::Disk& disk = pod.volume.disk;
  pod.beacon.reset();
  world.stir();
  if (process.facts.disk.content == Content::leftovers) move_aside(pod.volume);
  if (process.facts.disk.has_data()) spend_ticket(pod.volume);
  if (disk.request != process.facts.disk.request) return look_again(world, pod, run);

  note_start(pod, member_started_by(process.facts, process.step));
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
  const Process& process = pod.processes[run];
  entrypoint::Beacon beacon = beacon_for(process.facts);
  beacon.claims = beacon.claims || process.has_new_cluster;
  if (pod.beacon == beacon) return;
  pod.beacon = std::move(beacon);
  pod.beacon_since = world.now;
  world.stir();
  world.timer(pod, run) = never;  // it is about to look, or to sleep
}

Ticket with_fresh_token(World& world, Ticket ticket, Id predecessor) {
  // The product sorts clusters by ID, so these must not come in order.
  ticket.cluster_id = 0x1000 * (1 + world.random.below(15)) + world.new_id();
  if (predecessor != 0) ticket.cluster_id = ticket.cluster_id << 16U | (predecessor & 0xffffU);
  ticket.token = "t" + std::to_string(ticket.cluster_id);
  for (entrypoint::MemberEntry& entry : ticket.members) entry.id = world.new_id();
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
      drop_request(volume);
      break;
    case Action::recover:
      stage_recovery(world, pod);
      break;
    case Action::install_staged:
      volume.disk = {.content = Content::data,
                     .member_id = volume.member,
                     .cluster_id = volume.cluster->id,
                     .last_start = volume.disk.last_start};
      process.has_new_cluster = true;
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
