#include "sim/ending.h"

#include <algorithm>

#include "sim/commands.h"
#include "sim/kubelet.h"
#include "sim/mishaps.h"
#include "sim/network.h"
#include "sim/process.h"
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/volume.h"

namespace sim {
namespace {

bool serves(const World& world, const Pod& pod) {
  if (!pod.etcd.published || working_leader(world, *pod.etcd.cluster) == nullptr || pod.etcd.leader == 0) return false;
  const Line* line = pod.etcd.cluster->roster().find(pod.etcd.id);
  return line != nullptr && !line->learner && line->host == pod.ordinal;
}

History* cluster_with_leader(World& world, const History* besides = nullptr) {
  const auto found = std::ranges::find_if(world.clusters, [&](const History& cluster) {
    return &cluster != besides && working_leader(world, cluster) != nullptr;
  });
  return found == world.clusters.end() ? nullptr : &*found;
}

// A member entry whose pod is gone for good, or cannot start.
const Line* dead_entry(World& world) {
  const History* cluster = cluster_with_leader(world);
  if (cluster == nullptr) return nullptr;
  for (const Line& line : cluster->roster().lines) {
    if (linked_member(world, *cluster->leader, line.id) == nullptr) return &line;
  }
  return nullptr;
}

// Whether each lasting reason is true.

bool quorum_is_lost(World& world, const Pod& pod) {
  return pod.volume.cluster != nullptr ? working_leader(world, *pod.volume.cluster) == nullptr
                                       : cluster_with_leader(world) == nullptr;
}

bool has_rival(World& world, const Pod& pod) {
  const History* own = pod.volume.cluster == nullptr ? cluster_with_leader(world) : pod.volume.cluster;
  return cluster_with_leader(world, own) != nullptr;
}

bool wal_is_damaged(World& /*world*/, const Pod& pod) { return pod.volume.disk.content == Content::unreadable; }

bool is_misplaced(World& /*world*/, const Pod& pod) { return pod.volume.owner != pod.ordinal; }

bool a_entry_is_dead(World& world, const Pod& /*pod*/) { return dead_entry(world) != nullptr; }

bool a_listed_name_is_gone(World& world, const Pod& pod) {
  return std::ranges::any_of(pod.processes[run].look.questions, [&](const Look::Question& question) {
    return question.host >= 0 && is_name(question.host) && !world.pods[question.host].exists();
  });
}

bool a_member_is_not_blank(World& world, const Pod& /*pod*/) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) { return world.wants(pod) && !pod.volume.disk.blank(); });
}

bool some_data_is_left(World& world, const Pod& /*pod*/) {
  return std::ranges::any_of(world.pods, [](const Pod& pod) { return pod.exists() && holds_any_data(pod.volume); });
}

// A stated limit: restarted without a quorum, it answers only at its peer URL, which a blank pod does not know.
bool outsider_waits_for_a_joiner(World& world, const Pod& /*pod*/) {
  const Pod& boot = world.pods[outsider];
  return world.setting.first_image < etcd_3_4 && boot.etcd.up() && !boot.etcd.published &&
         boot.etcd.view->voters() == 2;
}

bool outsider_is_gone(World& world, const Pod& /*pod*/) { return !world.pods[outsider].etcd.published; }

// A stated limit: `run` decides only at a start. An etcd that has never heard from its cluster, or was removed
// unawares, runs on if nobody whom it knows is left to tell it.
bool is_stranded(World& world, const Pod& pod) {
  if (!pod.etcd.up()) return false;
  const History& cluster = *pod.etcd.cluster;
  if (pod.volume.stored < 0 && working_leader(world, cluster) == nullptr) return true;
  return cluster.roster().has_removed(pod.etcd.id);
}

// A stated limit: its data lists one voter, so it starts, but it and that voter have only old addresses of each other.
bool is_a_moved_learner(World& world, const Pod& pod) {
  const Line* line = pod.etcd.up() ? pod.etcd.cluster->roster().find(pod.etcd.id) : nullptr;
  return line != nullptr && line->learner && is_former(line->host) &&
         working_leader(world, *pod.etcd.cluster) != nullptr;
}

bool one_is_stranded(World& world, const Pod& /*pod*/) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) { return is_stranded(world, pod); });
}

bool a_peer_cannot_catch_up(World& world, const Pod& /*pod*/) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    return pod.etcd.up() && pod.etcd.view != &pod.etcd.cluster->roster() &&
           working_leader(world, *pod.etcd.cluster) == nullptr;
  });
}

bool a_listed_url_is_another_clusters(World& world, const Pod& pod) {
  const History* cluster = cluster_with_leader(world);
  return cluster != nullptr && std::ranges::any_of(cluster->roster().lines, [&](const Line& line) {
           const int address = resolve(world, pod, line.host);
           if (address != nowhere && world.strangers[address] == Stranger::etcd) return true;
           const Pod* other = pod_at(world, address);
           return other != nullptr && other->etcd.up() && (other->etcd.cluster != cluster || other->etcd.id != line.id);
         });
}

// A stated limit: etcd may learn of its removal from the tail of its WAL, or from a member that no look can ask.
// The model then stops restarting it, so the next start stands as the way out.
bool nobody_told_of_its_removal(World& /*world*/, const Pod& pod) {
  return pod.volume.cluster != nullptr && pod.volume.cluster->roster().has_removed(pod.volume.member) &&
         !pod.could_be_told;
}

// The ways out. Each returns false if there is nothing to try.

bool has_a_running_successor(const World& world, const History& cluster) {
  return std::ranges::any_of(
      world.pods, [&](const Pod& pod) { return pod.etcd.up() && pod.etcd.cluster->recovered_from == &cluster; });
}

// `recover` sends the operator on to a database without a WAL that is ahead.
Pod& follow_refusal(World& world, Pod& refused) {
  const std::string& reason = refused.processes[by_hand].step.reason;
  for (Pod& pod : world.pods) {
    if (world.wants(pod) && pod.volume.disk.blank() && pod.volume.database.applied > refused.volume.committed &&
        reason.starts_with(pod.member().name + " has a longer log")) {
      return pod;
    }
  }
  return refused;
}

bool recover(World& world, Pod& /*pod*/) {
  Pod* best = nullptr;
  for (Pod& pod : world.pods) {
    const Volume& volume = pod.volume;
    if (!pod.exists() || !volume.disk.has_data() || volume.committed < 0) continue;
    if (has_a_running_successor(world, *volume.cluster)) continue;
    const Line* line = volume.cluster->log[volume.committed]->find(volume.member);
    if (line == nullptr || line->learner || one_tells_of_removal(world, line->id)) continue;
    if (best == nullptr || volume.committed > best->volume.committed) best = &pod;
  }
  if (best == nullptr || best->ordinal == outsider) return false;
  order(world, follow_refusal(world, *best), Order::recover_yes);
  return true;
}

bool recover_or_give_up(World& world, Pod& pod) {
  if (recover(world, pod)) return true;
  Pod* best = nullptr;
  for (Pod& other : world.pods) {
    if (!world.wants(other) || !other.volume.disk.blank()) continue;
    if (other.volume.database.applied > (best == nullptr ? -1 : best->volume.database.applied)) best = &other;
  }
  best != nullptr ? order(world, *best, Order::recover_yes) : order(world, pod, Order::recover_empty_yes);
  return true;
}

bool rejoin(World& world, Pod& pod) {
  const History* kept = cluster_with_leader(world);
  if (kept == nullptr || pod.volume.disk.blank() || (pod.volume.disk.has_data() && pod.volume.cluster == kept))
    return false;
  order(world, pod, Order::rejoin);
  return true;
}

bool give_data_up(World& world, Pod& pod) {
  order(world, pod, Order::rejoin);
  return true;
}

bool sort_volumes_out(World& world, Pod& pod) {
  Pod& owner = world.pods[pod.volume.owner];
  const bool is_missed = !pod.volume.is_copy && world.wants(owner) && owner.volume.owner != owner.ordinal;
  if (is_missed && (!owner.volume.is_copy || owner.volume.owner != pod.ordinal)) {
    exchange_volumes(world, pod, owner);
  } else if (cluster_with_leader(world) != nullptr) {
    order(world, pod, Order::rejoin);
  } else {
    return recover(world, pod);
  }
  return true;
}

bool remove_dead_entry(World& world, Pod& pod) {
  order(world, pod, Order::remove, dead_entry(world)->ordinal);
  return true;
}

bool restart(World& world, Pod& pod) {
  const bool may_found =
      std::ranges::all_of(world.pods, [](const Pod& other) { return !other.exists() || other.volume.disk.blank(); });
  if (!may_found && cluster_with_leader(world) == nullptr) return false;
  world.note(&pod, "the operator restarts it");
  pod.exits = 0;
  stop_container(world, pod);
  return true;
}

struct Reason {
  const char* name;
  std::string_view words;  // of the product's line
  bool (*is_true)(World& world, const Pod& pod);
  bool (*way_out)(World& world, Pod& pod) = nullptr;
};

constexpr const char* crash_looping = "etcd keeps exiting";

// Any other reason must pass by itself.
constexpr Reason lasting_reasons[] = {
    {"limit: a stranded etcd runs on", "has not joined a cluster", is_stranded, restart},
    {"limit: a stranded etcd runs on", "etcd has not caught up with a leader", is_stranded, restart},
    {"limit: a stranded etcd runs on", "etcd does not serve", is_stranded, restart},
    {"limit: a stranded etcd runs on", "is still a learner", is_stranded, restart},
    {"limit: a stranded etcd runs on", "under its old peer URL", is_stranded, restart},
    {"limit: a stranded etcd runs on", "has not synced with its cluster", one_is_stranded},
    {"limit: a learner is moved with its only voter", "is still a learner", is_a_moved_learner, give_data_up},
    {"limit: a learner is moved with its only voter", "has not caught up with a leader", is_a_moved_learner,
     give_data_up},
    {"limit: a removed member crash-loops", crash_looping, nobody_told_of_its_removal, restart},
    {"waits: a second cluster", "does not show the current member list", a_listed_url_is_another_clusters},
    {"waits: no quorum", "does not show the current member list", a_peer_cannot_catch_up},
    {"waits: no quorum", "has no quorum", quorum_is_lost, recover},
    {"waits: no quorum", "etcd has not caught up with a leader", quorum_is_lost, recover},
    {"waits: no quorum", "etcd does not serve", quorum_is_lost, recover},
    {"waits: no quorum", "is still a learner", quorum_is_lost, recover},
    {"waits: no quorum", "under its old peer URL", quorum_is_lost, recover},
    {"waits: a second cluster", "a leader here", has_rival, rejoin},
    {"waits: another member's data", "give each member its own back", is_misplaced, sort_volumes_out},
    {"waits: another member's data", "whose data this disk has, also runs at", is_misplaced, sort_volumes_out},
    {"waits: a damaged WAL", "the WAL is unreadable", wal_is_damaged, rejoin},
    {"waits: a dead seat", "is down, or cannot be reached", a_entry_is_dead, remove_dead_entry},
    {"waits: a dead seat", "does not resolve, and etcd before 3.4", a_entry_is_dead, remove_dead_entry},
    {"waits: no quorum", "does not resolve, and etcd before 3.4", a_listed_name_is_gone},
    {"waits: data, but no cluster", "none is founded beside data", some_data_is_left, recover_or_give_up},
    {"waits: every address has changed", "lists every member under an address", quorum_is_lost, recover},
    {"waits: no proof for a founding", "members to show a blank disk", a_member_is_not_blank},
    {"waits: no proof for a founding", "ordinal 0 founds it", a_member_is_not_blank},
    {"waits: no proof for a founding", "every peer is surely absent", a_member_is_not_blank},
    {"limit: the only endpoint waits for its second voter", "no endpoint answers", outsider_waits_for_a_joiner},
    {"waits: no endpoint", "no endpoint answers", outsider_is_gone},
};

// Null for a pod that serves, and is ready.
const Reason* reason_of(World& world, Pod& pod) {
  std::string line = pod.processes[run].obstacle;
  if (pod.exits >= crash_loop) {
    line = crash_looping;
  } else if (pod.processes[run].stage == Process::Stage::off) {
    Step verdict = probe_readiness(world, pod);
    check_readiness(pod, verdict);
    if (verdict.action == Action::done && serves(world, pod)) return nullptr;
    line = std::move(verdict.reason);
  }
  world.note(&pod, "ends with: {}", line);
  for (const Reason& reason : lasting_reasons) {
    if (line.find(reason.words) != std::string::npos && reason.is_true(world, pod)) return &reason;
  }
  throw Broken{"a pod serves in the end, or waits for a lasting reason that is true"};
}

// A stated limit: another member's data may be judged by a stale list, or be given the length of another's log.
bool is_misled_by_misplaced_data(World& world) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    const std::string& refusal = pod.processes[by_hand].step.reason;
    return pod.volume.disk.has_data() && is_misplaced(world, pod) &&
           (refusal.find("has a longer log") != std::string::npos || refusal.find("is a learner") != std::string::npos);
  });
}

void check_whole(World& world) {
  const History& cluster = *world.pods[0].etcd.cluster;
  for (const Pod& pod : world.pods) {
    require(!world.wants(pod) || pod.etcd.cluster == &cluster, "pods of two clusters are not all ready");
  }
  const bool is_tidy =
      std::ssize(cluster.roster().lines) == world.size &&
      std::ranges::none_of(world.pods, [&](const Pod& pod) { return pod.exists() && !world.wants(pod); });
  require(!is_tidy || probe_status(world, world.pods[world.random.below(world.size)]),
          "`status` calls a whole cluster healthy");
  if (!world.setting.reconcile || world.setting.sizing == Setting::Sizing::unset) return;
  if (cluster.leader->ordinal == outsider) return;
  for (const Line& line : cluster.roster().lines) {
    require(line.ordinal < world.size || line.ordinal == outsider || is_former(line.host),
            "`reconcile` takes unwanted seats out");
  }
}

}  // namespace

bool is_whole(const World& world) {
  const History* cluster = world.pods[0].etcd.cluster;
  return cluster != nullptr && std::ssize(cluster->roster().lines) == world.size && world.calls.empty() &&
         std::ranges::all_of(world.pods, [&](const Pod& pod) {
           return world.wants(pod)
                      ? pod.etcd.cluster == cluster && serves(world, pod) && pod.etcd.applied == cluster->last()
                      : !pod.exists();
         });
}

void expect_mending_in(World& world, int ways_out) {
  if (world.harmed || !is_whole(world)) return;
  world.first_harmed = world.pods[0].etcd.cluster;
  world.ways_out_needed = ways_out;
}

bool judge_ending(World& world) {
  std::vector<std::pair<Pod*, const Reason*>> waiting;
  for (int ordinal = 0; ordinal < world.size; ++ordinal) {
    Pod& pod = world.pods[ordinal];
    if (const Reason* reason = reason_of(world, pod)) waiting.emplace_back(&pod, reason);
  }
  const bool is_due = world.harms == 1 && world.first_harmed != nullptr;
  if (waiting.empty()) {
    check_whole(world);
    if (is_due) {
      const History& cluster = *world.pods[0].etcd.cluster;
      require(&cluster == world.first_harmed || cluster.recovered_from == world.first_harmed,
              "a cluster that is mended has its keys");
      world.count("end: one mishap is mended");
    }
    world.count(world.ways_out_taken == 0 ? "end: whole" : "end: whole, by the way out");
    return true;
  }
  const bool at_a_limit = waiting.front().second->is_true == outsider_waits_for_a_joiner;
  require(world.harmed || at_a_limit, "crashes and outages alone never call for an operator");
  require(!is_due || world.ways_out_taken < world.ways_out_needed, "one mishap takes one way out at most");
  probe_status(world, *waiting.back().first);
  if (world.ways_out_taken == 0) world.count(waiting.front().second->name);
  if (++world.ways_out_taken > 4 * most_members) {
    require(is_misled_by_misplaced_data(world), "the way out that a reason names leads out");
    world.count("limit: `recover` on misplaced data names the wrong member");
    return true;
  }
  std::rotate(waiting.begin(), waiting.begin() + world.random.below(static_cast<int>(waiting.size())), waiting.end());
  // Data that is only misplaced needs no recovery.
  std::stable_partition(waiting.begin(), waiting.end(),
                        [](const auto& one) { return one.second->is_true == is_misplaced; });
  for (const auto& [pod, reason] : waiting) {
    if (reason->way_out != nullptr && reason->way_out(world, *pod)) return false;
  }
  world.count("end: waits, with no sound voter left");
  return true;
}

}  // namespace sim
