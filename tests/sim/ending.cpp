#include "sim/ending.h"

#include "sim/ailments.h"
#include "sim/keys.h"
#include "sim/kubelet.h"
#include "sim/network.h"
#include "sim/operator.h"
#include "sim/promises.h"
#include "sim/raft.h"
#include "sim/volume.h"
#include "sim/ways_out.h"
#include "words/wording.h"

namespace sim {
namespace {

namespace why = entrypoint::why;
using entrypoint::Reason;

bool serves(const World& world, const Pod& pod) {
  if (!pod.etcd.published || working_leader(world, *pod.etcd.cluster) == nullptr || pod.etcd.leader == 0) return false;
  const Line* line = pod.etcd.cluster->roster().find(pod.etcd.id);
  return line != nullptr && !line->learner && line->host == pod.ordinal;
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
bool is_unfit_and_needed(World& world, const Pod& pod) { return is_unfit(pod.volume) && quorum_is_lost(world, pod); }
bool is_left_unfit(World& world, const Pod& pod) { return is_unfit(pod.volume) && !world.setting.repairs_data; }
bool is_unfit_beside_divergence(World& world, const Pod& pod) {
  return is_unfit(pod.volume) && keys_differ(world, *pod.volume.cluster);
}
// A stated limit: another version may refuse sound data, so nothing is repaired in the midst of an upgrade.
bool is_unfit_in_an_upgrade(World& /*world*/, const Pod& pod) {
  return is_unfit(pod.volume) && pod.version.line() != pod.volume.cluster->version.line();
}
bool is_misplaced(World& /*world*/, const Pod& pod) { return pod.volume.owner != pod.ordinal; }
bool a_member_is_dead(World& world, const Pod& /*pod*/) { return dead_member(world) != nullptr; }
bool store_is_damaged(World& world, const Pod& /*pod*/) { return std::ranges::count(world.snapshots, true) == 0; }

bool a_listed_name_is_gone(World& world, const Pod& pod) {
  return std::ranges::any_of(pod.processes[run].survey.questions, [&](const Survey::Question& question) {
    return question.host >= 0 &&
           (is_former(question.host) || (is_name(question.host) && !world.pods[question.host].exists()));
  });
}

bool another_waits(World& world, const Pod& /*pod*/) {
  const auto cannot_restore = [](const Pod& other) { return other.processes[run].step.reason.is(why::cannot_restore); };
  return std::ranges::any_of(world.pods, cannot_restore);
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
  return (pod.volume.stored < 0 && working_leader(world, cluster) == nullptr) ||
         cluster.roster().has_removed(pod.etcd.id);
}

bool one_is_stranded(World& world, const Pod& /*pod*/) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) { return is_stranded(world, pod); });
}

// A stated limit: its data lists one voter, so it starts, but it and that voter have only old addresses of each other.
bool is_a_moved_learner(World& world, const Pod& pod) {
  const Line* line = pod.etcd.up() ? pod.etcd.cluster->roster().find(pod.etcd.id) : nullptr;
  return line != nullptr && line->learner && is_former(line->host) &&
         working_leader(world, *pod.etcd.cluster) != nullptr;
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

// A stated limit: without a login, a client port tells its health but not its cluster. So an old member that runs at
// a listed address passes for having the leader of whoever has its client URL now.
bool an_old_member_is_mistaken(World& world, const Pod& /*pod*/) {
  const History* kept = cluster_with_leader(world);
  return kept != nullptr && kept->has_auth && world.setting.by_address &&
         std::ranges::any_of(world.pods,
                             [&](const Pod& other) { return other.etcd.up() && other.etcd.cluster != kept; });
}

// A stated limit: etcd may learn of its removal from the tail of its WAL, or from a member that no survey can ask.
// The model then stops restarting it, so the next start stands as the way out.
bool nobody_told_of_its_removal(World& /*world*/, const Pod& pod) {
  return pod.volume.cluster != nullptr && pod.volume.cluster->roster().has_removed(pod.volume.member) &&
         !pod.could_be_told;
}

// A stated limit: etcd starts although a full volume takes no record of it, and the next upgrade goes by the old one.
bool record_is_stale(World& /*world*/, const Pod& pod) {
  const auto& start = pod.volume.disk.last_start;
  return start && start->version.minor < pod.volume.database.version.minor;
}

// Stands for one start with etcd.skip_upgrade_check.
bool skip_upgrade_check(World& world, Pod& pod) {
  pod.volume.disk.last_start.reset();
  return restart(world, pod);
}

struct Lasting {
  const char* name;
  std::vector<const entrypoint::ReasonKind*> kinds;  // that the product gives for it
  bool (*is_true)(World& world, const Pod& pod);
  bool (*way_out)(World& world, Pod& pod) = nullptr;
};

// Any other reason must pass by itself.
const std::vector<Lasting> lasting_reasons{
    {"limit: a stranded etcd runs on",
     {&why::has_not_joined, &why::has_not_caught_up, &why::does_not_serve, &why::is_still_a_learner,
      &why::has_old_peer_url},
     is_stranded,
     restart},
    {"limit: a stranded etcd runs on", {&why::peer_has_not_synced}, one_is_stranded},
    {"limit: a learner is moved with its only voter",
     {&why::is_still_a_learner, &why::has_not_caught_up},
     is_a_moved_learner,
     give_data_up},
    {"waits: a second cluster", {&why::peer_has_stale_list}, a_listed_url_is_another_clusters, remove_dead_member},
    {"limit: another member has taken a listed address",
     {&why::namesake_is_member},
     a_listed_url_is_another_clusters,
     remove_dead_member},
    {"waits: no quorum", {&why::peer_has_stale_list}, a_peer_cannot_catch_up},
    {"waits: no quorum",
     {&why::no_quorum, &why::has_not_caught_up, &why::does_not_serve, &why::is_still_a_learner, &why::has_old_peer_url},
     quorum_is_lost,
     recover},
    {"waits: a second cluster", {&why::rival_cluster, &why::beside_a_rival, &why::two_leaders}, has_rival, rejoin},
    {"limit: an old member passes for having a leader", {&why::beside_a_rival}, an_old_member_is_mistaken},
    {"waits: another member's data",
     {&why::data_of_another, &why::our_member_runs_elsewhere},
     is_misplaced,
     sort_volumes_out},
    {"waits: a damaged WAL", {&why::wal_is_unreadable, &why::damaged_but_cannot_rejoin}, wal_is_damaged, rejoin},
    {"waits: damaged data, and no quorum", {&why::damaged_and_needed}, is_unfit_and_needed, replace_data},
    {"waits: damaged data, and no setting", {&why::repair_is_off}, is_left_unfit, replace_data},
    {"waits: damaged data beside diverged keys", {&why::others_differ}, is_unfit_beside_divergence, replace_data},
    {"limit: damaged data waits in an upgrade", {&why::old_entries_unapplied}, is_unfit_in_an_upgrade, replace_data},
    {"waits: a second cluster", {&why::cluster_may_be_anothers}, has_rival, rejoin},
    {"waits: a dead member", {&why::voter_is_down, &why::name_is_unresolved}, a_member_is_dead, remove_dead_member},
    {"waits: no quorum", {&why::name_is_unresolved}, a_listed_name_is_gone},
    {"waits: data, but no cluster", {&why::no_founding_beside_data}, some_data_is_left, recover_or_give_up},
    {"waits: every address has changed", {&why::all_addresses_are_lost}, quorum_is_lost, recover},
    {"waits: no proof for a founding",
     {&why::no_proof, &why::ordinal_0_founds, &why::founding_takes_absence},
     a_member_is_not_blank},
    {"waits: every snapshot is damaged", {&why::cannot_restore}, store_is_damaged, repair_store},
    {"waits: every snapshot is damaged",
     {&why::first_has_yet_to_found, &why::ordinal_0_founds, &why::another_starts_anew},
     another_waits},
    {"limit: the only endpoint waits for its second voter", {&why::no_endpoint_answers}, outsider_waits_for_a_joiner},
    {"limit: a start went unrecorded before an upgrade", {&why::unsafe_upgrade}, record_is_stale, skip_upgrade_check},
    {"waits: no endpoint", {&why::no_endpoint_answers}, outsider_is_gone},
};
const std::vector<Lasting> crash_loops{
    {"limit: damaged data crash-loops in an upgrade", {}, is_unfit_in_an_upgrade, replace_data},
    {"limit: damaged data crash-loops beside diverged keys", {}, is_unfit_beside_divergence, replace_data},
    {"limit: a removed member crash-loops", {}, nobody_told_of_its_removal, restart},
};

bool mentions(const Reason& reason, const entrypoint::ReasonKind* kind) {
  return reason.kind == kind || std::ranges::any_of(reason.details, [&](const entrypoint::Detail& detail) {
           const auto* inner = std::get_if<entrypoint::Reasons>(&detail);
           return inner != nullptr &&
                  std::ranges::any_of(*inner, [&](const Reason& one) { return mentions(one, kind); });
         });
}

// Null for a pod that serves, and is ready.
const Lasting* reason_of(World& world, Pod& pod) {
  constexpr const char* promise = "a pod serves in the end, or waits for a lasting reason that is true";
  if (pod.exits >= crash_loop) {
    const auto found = std::ranges::find_if(crash_loops, [&](const Lasting& one) { return one.is_true(world, pod); });
    world.check(promise, found != crash_loops.end());
    return &*found;
  }
  const Step step = pod.processes[run].runs() ? pod.processes[run].step : probe_readiness(world, pod);
  if (world.setting.reconcile && step.reason.is(why::beside_a_rival))
    world.check("no request to recover lies in wait beside another cluster",
                pod.volume.disk.request != entrypoint::Request::recover);
  if (world.tracing()) world.note(&pod, "ends with: {}", say(step.reason));
  const auto found = std::ranges::find_if(lasting_reasons, [&](const Lasting& lasting) {
    return std::ranges::any_of(lasting.kinds, [&](auto* kind) { return mentions(step.reason, kind); }) &&
           lasting.is_true(world, pod);
  });
  world.check(promise, found != lasting_reasons.end() || (step.is<entrypoint::Done>() && serves(world, pod)));
  return found == lasting_reasons.end() ? nullptr : &*found;
}

void check_whole(World& world) {
  const History& cluster = *world.pods[0].etcd.cluster;
  world.check("pods of two clusters are not all ready", std::ranges::all_of(world.pods, [&](const Pod& pod) {
                return !world.wants(pod) || pod.etcd.cluster == &cluster;
              }));
  const bool is_tidy =
      std::ssize(cluster.roster().lines) == world.size &&
      std::ranges::none_of(world.pods, [&](const Pod& pod) { return pod.exists() && !world.wants(pod); });
  if (is_tidy && cluster.keys().alarms.empty())
    world.check("`status` calls a whole cluster healthy",
                probe_status(world, world.pods[world.random.below(world.size)]));
  if (!world.setting.reconcile) return;
  const bool we_lead = cluster.leader->ordinal != outsider;
  if (world.setting.auth) world.check("`reconcile` switches auth on", cluster.has_auth, we_lead);
  const auto is_needless = [&](const Pod& pod) {
    return world.wants(pod) &&
           (pod.volume.disk.request == entrypoint::Request::recover || pod.volume.disk.recovery_failed);
  };
  world.check("no request to recover lies in wait in a whole cluster", std::ranges::none_of(world.pods, is_needless));
  const auto may_stay = [&](const Line& line) {
    return line.ordinal < world.size || line.ordinal == outsider || is_former(line.host);
  };
  world.check("`reconcile` removes unwanted members", std::ranges::all_of(cluster.roster().lines, may_stay),
              we_lead && world.setting.sizing != Setting::Sizing::unset);
}

bool has_lost_a_voter_to_scaling(const World& world) {
  const auto is_gone = [&](const Line& line) {
    return !line.learner && line.ordinal >= world.size && line.ordinal != outsider;
  };
  return std::ranges::any_of(world.clusters, [&](const History& cluster) {
    return !cluster.used.empty() && std::ranges::any_of(cluster.roster().lines, is_gone);
  });
}

void judge_whole(World& world, bool is_due) {
  check_whole(world);
  const History& cluster = *world.pods[0].etcd.cluster;
  if (is_due)
    world.check("a cluster that is repaired has its keys",
                &cluster == world.first_harmed || cluster.recovered_from == world.first_harmed);
  world.count(event, world.has_started_over      ? "end: whole, but empty"
                     : world.ways_out_taken == 0 ? "end: whole"
                                                 : "end: whole, by the way out");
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

void expect_repair_in(World& world, int ways_out) {
  if (world.harms > 0 || !is_whole(world)) return;
  world.first_harmed = world.pods[0].etcd.cluster;
  world.ways_out_needed = ways_out;
}

bool judge_ending(World& world) {
  if (follow_refusal(world)) return false;
  std::vector<std::pair<Pod*, const Lasting*>> waiting;
  for (int ordinal = 0; ordinal < world.size; ++ordinal) {
    if (const Lasting* reason = reason_of(world, world.pods[ordinal]))
      waiting.emplace_back(&world.pods[ordinal], reason);
  }
  if (world.ways_out_taken == 0) {
    if (has_lost_a_voter_to_scaling(world)) world.harm("harm: a voter is scaled away before it could leave");
    world.harms_by_faults = world.harms;
    const bool is_excused = !waiting.empty() && (waiting.front().second->is_true == outsider_waits_for_a_joiner ||
                                                 waiting.front().second->is_true == store_is_damaged ||
                                                 waiting.front().second->is_true == another_waits ||
                                                 waiting.front().second->is_true == record_is_stale);
    world.check("without a lost disk or voter, no operator is needed", waiting.empty(),
                world.harms == 0 && !is_excused);
    if (const History* cluster = world.first_to_ail; cluster != nullptr && world.harms == 1)
      world.check("while the others hold a quorum, one member's fault needs no operator", waiting.empty(),
                  world.setting.repairs_data && working_leader(world, *cluster) != nullptr &&
                      world.image.line() == cluster->version.line() && !is_excused);
    if (!waiting.empty()) world.count(event, waiting.front().second->name);
  }
  const bool is_due = world.harms_by_faults == 1 && world.first_harmed != nullptr;
  if (is_due)
    world.check("one mishap takes one way out at most",
                waiting.empty() || world.ways_out_taken < world.ways_out_needed);
  if (waiting.empty()) {
    if (!judge_repairs(world)) return false;
    judge_whole(world, is_due);
    return true;
  }
  probe_status(world, *waiting.back().first);
  std::rotate(waiting.begin(), waiting.begin() + world.random.below(static_cast<int>(waiting.size())), waiting.end());
  // Data that is only misplaced needs no recovery.
  std::stable_partition(waiting.begin(), waiting.end(),
                        [](const auto& one) { return one.second->is_true == is_misplaced; });
  if (++world.ways_out_taken <= 4 * most_members) {
    for (const auto& [pod, reason] : waiting) {
      if (reason->way_out != nullptr && reason->way_out(world, *pod)) return false;
    }
  }
  start_over(world);
  return false;
}

}  // namespace sim
