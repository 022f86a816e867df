#include "sim/boot.h"

#include <algorithm>

#include "sim/ailments.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/promises.h"

namespace sim {
namespace {

const Roster empty_list;

struct Answer {
  Host host = nowhere;
  const Pod* peer = nullptr;  // none for a stranger
};

// The etcd behind the first of the other members' URLs that has one, whatever its cluster and however stale.
Answer first_to_answer(World& world, const Pod& pod, const std::vector<entrypoint::MemberEntry>& members) {
  std::array<bool, hosts> listed{};
  for (const auto& entry : members) listed[host_in(entry.peer_urls.front())] = true;
  for (Host host = 0; host < hosts; ++host) {
    const int address = listed[host] && host != pod.ordinal ? resolve(world, pod, host) : nowhere;
    if (address == nowhere || world.rough(16)) continue;
    if (world.strangers[address] == Stranger::etcd) return {host};
    const Pod* peer = pod_at(world, address);
    if (peer != nullptr && peer->etcd.up() && reaches(world, pod, *peer)) return {host, peer};
  }
  return {};
}

// Returns why it exits, or null.
const char* start_as_new(World& world, Pod& pod, const entrypoint::Ticket& ticket) {
  Etcd& etcd = pod.etcd;
  etcd.cluster = &cluster_of(world, ticket);
  etcd.view = etcd.cluster->log.front();
  const Line* own = etcd.view->at(pod.ordinal);
  if (own == nullptr) return "it is not among the founders";
  etcd.id = own->id;
  const Pod* peer = first_to_answer(world, pod, ticket.members).peer;
  const Line* listed = peer == nullptr ? nullptr : peer->etcd.view->find(etcd.id);
  return listed != nullptr && listed->started ? "it has already been bootstrapped" : nullptr;
}

const char* start_as_existing(World& world, Pod& pod, const entrypoint::StartJoiner& start, Time& stall) {
  Etcd& etcd = pod.etcd;
  const Answer answer = first_to_answer(world, pod, start.members);
  const Pod* peer = answer.peer;
  if (answer.host != nowhere && peer == nullptr) return "the member count is unequal";
  if (peer == nullptr || peer->etcd.view->lines.empty()) return "it cannot fetch cluster info";

  const Roster& fetched = *peer->etcd.view;
  Roster own;
  for (const auto& entry : start.members) {
    const Host host = entry.id == start.member ? pod.ordinal : host_in(entry.peer_urls.front());
    const Line* line = fetched.at(host);
    if (line == nullptr || fetched.lines.size() != start.members.size()) return "the member count is unequal";
    own.lines.push_back({.id = line->id, .ordinal = line->ordinal, .host = host, .named = host == pod.ordinal});
    if (resolve(world, pod, host) != nowhere) continue;
    if (pod.version < etcd_3_4) return "it failed to resolve a peer";
    stall = 30 * second;
  }
  if (pod.version < peer->etcd.cluster->version.line()) return "it is older than the cluster";
  if (peer->etcd.leader == 0 && pod.version >= etcd_3_5) stall += 7 * second;
  etcd.cluster = peer->etcd.cluster;
  etcd.id = fetched.at(pod.ordinal)->id;
  etcd.view = &world.keep(std::move(own));
  etcd.misled = std::ranges::none_of(pod.processes[run].survey.questions, [&](const Survey::Question& question) {
    return question.host == answer.host && question.roster == &fetched;
  });
  return nullptr;
}

// While it replays its log, it shows the lists of the past.
void start_on_data(World& world, Pod& pod) {
  Etcd& etcd = pod.etcd;
  etcd.cluster = pod.volume.cluster;
  etcd.id = pod.volume.member;
  etcd.replaying = true;
  etcd.applied = static_cast<int>(world.random.between(-1, pod.volume.committed));
  etcd.view = etcd.applied < 0 ? &empty_list : etcd.cluster->log[etcd.applied];
}

void choose_identity(World& world, Pod& pod) {
  Etcd& etcd = pod.etcd;
  Time stall = world.random.up_to(200);
  const char* failure = nullptr;
  if (pod.volume.disk.content == Content::unreadable) {
    failure = "its WAL is damaged";
  } else if (pod.volume.disk.has_data()) {
    check_start_on_data(world, pod);
    if (dies_at_its_start(world, pod)) return;
    start_on_data(world, pod);
  } else {
    pod.volume.disk.content = Content::leftovers;
    using namespace entrypoint;
    failure = std::visit(Cases{[&](const Found& ticket) { return start_as_new(world, pod, ticket); },
                               [&](const StartFounder& ticket) { return start_as_new(world, pod, ticket); },
                               [&](const StartJoiner& start) { return start_as_existing(world, pod, start, stall); },
                               [](const auto&) { return "its WAL has vanished"; }},
                         etcd.start);
  }
  if (failure != nullptr) return etcd_exits(world, pod, failure);
  etcd.stage = Etcd::Stage::opening_wal;
  world.timer(pod, World::etcd) = world.now + stall;
}

void open_wal(World& world, Pod& pod) {
  Etcd& etcd = pod.etcd;
  world.note(&pod, "etcd is up as member {:x} of cluster {:x}", etcd.id, etcd.cluster->id);
  if (pod.volume.disk.blank()) {
    check_blank_start(world, pod);
    if (!std::holds_alternative<entrypoint::StartJoiner>(etcd.start)) {  // a founder writes its first entries itself
      give_data(world, pod, *etcd.cluster, etcd.id);
      etcd.applied = pod.volume.stored = pod.volume.committed = 0;
      pod.volume.database = {etcd.cluster, 0, etcd.cluster->version};
    }
  }
  etcd.stage = Etcd::Stage::up;
  pod.linked_since = etcd.up_since = world.now;
  if (etcd.is_trial) world.timer(pod, run) = world.now + entrypoint::time_to_die.count();
  world.stir();
}

}  // namespace

History& cluster_of(World& world, const entrypoint::Ticket& ticket) {
  const auto known = std::ranges::find(world.clusters, ticket.cluster_id, &History::id);
  if (known != world.clusters.end()) return *known;
  Roster founders;
  Version lowest = world.image;
  for (const auto& entry : ticket.members) {
    const Host host = host_in(entry.peer_urls.front());
    founders.lines.push_back({.id = entry.id, .ordinal = host, .host = host, .named = true, .added = world.now});
    if (world.pods[host].exists()) lowest = std::min(lowest, world.pods[host].version);
  }
  return world.clusters.emplace_back(History{
      .id = ticket.cluster_id, .log = {&world.keep(std::move(founders))}, .version = lowest, .ticket_made = world.now});
}

void exec_etcd(World& world, Pod& pod, const entrypoint::Action& start) {
  pod.etcd = {.stage = Etcd::Stage::starting, .start = start};
  world.timer(pod, World::etcd) = world.now + world.random.up_to(world.rough(8) ? 8 * second : 200);
}

void boot(World& world, Pod& pod) {
  (pod.etcd.stage == Etcd::Stage::starting ? choose_identity : open_wal)(world, pod);
}

}  // namespace sim
