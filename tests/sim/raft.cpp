#include "sim/raft.h"

#include <algorithm>

#include "sim/ailments.h"
#include "sim/keys.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/promises.h"

namespace sim {
namespace {

bool lags(const World& world, const Pod& pod) { return pod.lagging_until > world.now; }

// A joiner's WAL holds nothing until it first hears from its cluster.
void store(World& world, Pod& pod, int index) {
  Volume& volume = pod.volume;
  if (volume.cluster == nullptr) give_data(world, pod, *pod.etcd.cluster, pod.etcd.id);
  volume.has_v2_entries = volume.has_v2_entries || pod.etcd.cluster->version < etcd_3_6.line();
  volume.stored = std::max(volume.stored, index);
}

const Roster& known_roster(const Pod& pod) { return *pod.etcd.cluster->log[std::max(pod.volume.committed, 0)]; }

void apply(World& world, Pod& pod, int index) {
  Etcd& etcd = pod.etcd;
  etcd.applied = index;
  if (index > pod.volume.database.applied) apply_keys(world, pod, index);
  if (index >= 0) etcd.view = etcd.cluster->log[index];
}

bool hears_of_its_removal(World& world, const Pod& pod) {
  const Etcd& etcd = pod.etcd;
  return etcd.cluster->roster().has_removed(etcd.id) && std::ranges::any_of(world.pods, [&](const Pod& other) {
           return linked(world, pod, other) && other.etcd.view->has_removed(etcd.id);
         });
}

bool announces_another_host(const Line& line) {
  return (line.announced_as == nowhere ? line.host : line.announced_as) != line.ordinal;
}

// Every start writes the member's name and client URL to the log, and only then serves clients.
void publish_self(World& world, Pod& pod) {
  History& cluster = *pod.etcd.cluster;
  const Roster* roster = &cluster.roster();
  if (const Line& own = *roster->find(pod.etcd.id); !own.started || announces_another_host(own)) {
    Roster next{roster->lines, roster->removed};
    Line& line = *std::ranges::find(next.lines, pod.etcd.id, &Line::id);
    if (!line.started) line.started_at = world.now;
    line.named = line.started = true;
    if (announces_another_host(line)) line.announced_as = pod.ordinal;
    roster = &world.keep(std::move(next));
  }
  const Database before = pod.volume.database;
  commit(world, cluster, *roster);
  catch_up(world, pod);
  if (dies_with_a_leader(world, pod)) {
    pod.volume.database = before;  // which etcd writes a moment later
    return;
  }
  if (std::exchange(pod.etcd.has_outgrown_quota, false)) raise_alarm(world, cluster, pod.etcd.id, "NOSPACE");
  pod.etcd.published = true;
  pod.etcd.leads_since = world.now;
  world.last_to_act = &pod;
  world.note(&pod, "etcd serves");
  if (pod.etcd.is_trial) world.timer(pod, run) = world.now + world.random.up_to(second);
}

void raise_cluster_version(World& world, const Pod& leader) {
  History& cluster = *leader.etcd.cluster;
  if (cluster.version >= leader.version) return;
  const bool all_as_new = std::ranges::all_of(cluster.roster().lines, [&](const Line& line) {
    const Pod* member = linked_member(world, leader, line.id);
    return member != nullptr && member->version >= leader.version;
  });
  if (!all_as_new) return;
  cluster.version = leader.version;
  commit(world, cluster, cluster.roster());
  world.stir();
}

void follow(World& world, Pod& pod, const Pod& leader) {
  Etcd& etcd = pod.etcd;
  etcd.election = never;
  if (etcd.leader != leader.etcd.id || etcd.term != leader.etcd.term) {
    etcd.leader = leader.etcd.id;
    etcd.term = leader.etcd.term;
    store(world, pod, -1);
    world.stir();
  }
  const int last = etcd.cluster->last();
  if (lags(world, pod)) {
    if (etcd.applied + 1 >= last || !world.random.one_in(3)) return;
    const int reached = static_cast<int>(world.random.between(etcd.applied + 1, last - 1));
    store(world, pod, reached);
    pod.volume.committed = std::max(pod.volume.committed, reached);
    apply(world, pod, reached);
    world.note(&pod, "etcd lags at entry {}", reached);
    return;
  }
  if (etcd.applied < last) catch_up(world, pod);
  if (!etcd.published && working_leader(world, *etcd.cluster) != nullptr) publish_self(world, pod);
}

// With no word from a leader, or as a leader from a quorum.
void time_out(World& world, Pod& pod) {
  Etcd& etcd = pod.etcd;
  // A learner never campaigns, and so never learns that its leader is gone.
  const bool campaigns = etcd.cluster->leader == &pod || known_roster(pod).has_voter(etcd.id);
  if (!campaigns || (etcd.leader == 0 && !could_be_elected(world, pod))) {
    etcd.election = never;
    return;
  }
  if (etcd.election == never) etcd.election = world.now + world.random.between(second, 2 * second);
  if (etcd.election > world.now) {
    world.timer(pod, World::etcd) = etcd.election;
    return;
  }
  etcd.election = never;
  if (etcd.cluster->leader == &pod) etcd.cluster->leader = nullptr;
  if (could_be_elected(world, pod)) return make_leader(world, pod);
  etcd.leader = 0;
  world.note(&pod, "etcd has no leader");
  world.stir();
}

}  // namespace

const Pod* linked_member(const World& world, const Pod& from, Id member) {
  for (const Pod& pod : world.pods) {
    if (pod.etcd.id == member && linked(world, from, pod)) return &pod;
  }
  return nullptr;
}

// An outside member is asked at its client port, which is shut until it has seen a quorum.
bool one_tells_of_removal(const World& world, Id member) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    return pod.etcd.up() && pod.etcd.view->has_removed(member) &&
           !pod.etcd.cluster->roster().has_removed(pod.etcd.id) && (pod.ordinal != outsider || pod.etcd.published);
  });
}

bool could_replay(const Volume& volume) {
  int last = volume.stored;
  while (last > volume.committed && volume.cluster->log[last]->has_removed(volume.member)) --last;
  return last >= 0 && volume.cluster->log[last]->has_voter(volume.member);
}

bool has_quorum(const World& world, const Pod& from, const Roster& roster) {
  return std::ranges::count_if(roster.lines, [&](const Line& line) {
           return !line.learner && linked_member(world, from, line.id) != nullptr;
         }) >= roster.quorum();
}

Pod* working_leader(const World& world, const History& cluster) {
  Pod* leader = cluster.leader;
  const bool works = leader != nullptr && leader->frozen_until <= world.now &&
                     cluster.roster().has_voter(leader->etcd.id) && has_quorum(world, *leader, cluster.roster());
  return works ? leader : nullptr;
}

bool could_be_elected(const World& world, const Pod& pod) {
  const History& cluster = *pod.etcd.cluster;
  if (pod.volume.stored < cluster.last() || working_leader(world, cluster) != nullptr) return false;
  const Roster& known = known_roster(pod);
  return known.has_voter(pod.etcd.id) && has_quorum(world, pod, known);
}

void make_leader(World& world, Pod& pod) {
  History& cluster = *pod.etcd.cluster;
  for (Pod& voter : world.pods) {
    if (linked(world, pod, voter) && pod.etcd.view->has_voter(voter.etcd.id)) store(world, voter, -1);
  }
  cluster.leader = &pod;
  pod.etcd.leader = pod.etcd.id;
  pod.etcd.term = ++cluster.term;
  pod.etcd.election = never;
  pod.etcd.leads_since = world.now;
  catch_up(world, pod);
  world.note(&pod, "etcd leads cluster {:x} in term {}", cluster.id, cluster.term);
  // What an earlier leader left uncommitted is now either committed or lost.
  for (Call& call : world.calls) {
    if (call.accepted_by == &cluster && call.due == never) call.due = world.now + 1;
  }
  world.stir();
}

void commit(World& world, History& cluster, const Roster& roster) {
  Pod& leader = *cluster.leader;
  const Roster& before = cluster.roster();
  cluster.log.push_back(&roster);
  if (&roster != &before && world.tracing()) world.note(&leader, "etcd commits {}: {}", cluster.last(), roster.text());
  catch_up(world, leader);

  int missing = before.quorum() - 1;
  const int first = world.random.below(most_pods);
  for (const bool lagging : {false, true}) {
    for (int turn = 0; turn < most_pods && missing > 0; ++turn) {
      Pod& pod = world.pods[(first + turn) % most_pods];
      if (&pod == &leader || lags(world, pod) != lagging) continue;
      if (!linked(world, leader, pod) || !before.has_voter(pod.etcd.id)) continue;
      store(world, pod, cluster.last());
      pod.volume.committed = std::max(pod.volume.committed, cluster.last() - 1);
      --missing;
    }
  }
}

void catch_up(World& world, Pod& pod) {
  const int last = pod.etcd.cluster->last();
  store(world, pod, last);
  pod.volume.committed = last;
  pod.etcd.replaying = false;
  apply(world, pod, last);
  world.stir();
}

void tick(World& world, Pod& pod) {
  Etcd& etcd = pod.etcd;
  if (dies_of_lost_tail(world, pod)) return;
  if (etcd.replaying && world.now < etcd.up_since + pod.replay_time) {
    world.timer(pod, World::etcd) = etcd.up_since + pod.replay_time;
    return;
  }
  if (etcd.replaying || (etcd.applied < pod.volume.committed && !lags(world, pod))) {
    etcd.replaying = false;
    apply(world, pod, pod.volume.committed);
    world.stir();
  }
  if (hears_of_its_removal(world, pod))
    return etcd_exits(world, pod, "it has been removed", entrypoint::Trial::End::killed);  // in good order

  const Pod* leader = etcd.cluster->leader;
  if (leader == &pod) {
    if (working_leader(world, *etcd.cluster) == nullptr) return time_out(world, pod);
    etcd.election = never;
    raise_cluster_version(world, pod);
    if (!etcd.published) publish_self(world, pod);
  } else if (leader != nullptr && linked(world, pod, *leader) && leader->etcd.view->find(etcd.id) != nullptr) {
    follow(world, pod, *leader);
  } else {
    time_out(world, pod);
  }
}

}  // namespace sim
