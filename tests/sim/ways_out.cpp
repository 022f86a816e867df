#include "sim/ways_out.h"

#include "sim/kubelet.h"
#include "sim/mishaps.h"
#include "sim/operator.h"
#include "sim/raft.h"

namespace sim {
namespace {

namespace why = entrypoint::why;

bool has_a_running_successor(const World& world, const History& cluster) {
  return std::ranges::any_of(
      world.pods, [&](const Pod& pod) { return pod.etcd.up() && pod.etcd.cluster->recovered_from == &cluster; });
}

// By the truth: its own volume holds entries of a cluster that nothing has replaced, in which it knows itself a voter.
bool is_sound_voter(const World& world, const Pod& pod) {
  const Volume& volume = pod.volume;
  const auto shows_its_removal = [&](const Pod& other) {
    return other.ordinal != outsider && other.etcd.up() && other.etcd.view->has_removed(volume.member);
  };
  return pod.exists() && volume.disk.has_data() && volume.damage == Damage::none && volume.committed >= 0 &&
         std::ranges::none_of(world.pods, shows_its_removal) && !has_a_running_successor(world, *volume.cluster) &&
         volume.cluster->log[volume.committed]->has_voter(volume.member) && !one_tells_of_removal(world, volume.member);
}

void type_recover(World& world, Pod& pod, Order typed) {
  world.recovering = &pod;
  order(world, pod, typed);
}

// At random among those that have not refused yet.
Pod* next_candidate(World& world) {
  const int first = world.random.below(most_members);
  for (int turn = 0; turn < most_members; ++turn) {
    Pod& pod = world.pods[(first + turn) % most_members];
    const Volume& volume = pod.volume;

    if (pod.exists() && volume.disk.has_data() && !pod.has_refused && !has_a_running_successor(world, *volume.cluster))
      return &pod;
  }
  return nullptr;
}

}  // namespace

History* cluster_with_leader(World& world, const History* besides) {
  const auto leads = [&](const History& cluster) {
    return &cluster != besides && working_leader(world, cluster) != nullptr;
  };
  const auto found = std::ranges::find_if(world.clusters, leads);
  return found == world.clusters.end() ? nullptr : &*found;
}

const Line* dead_member(World& world) {
  const History* cluster = cluster_with_leader(world);
  if (cluster == nullptr) return nullptr;
  const auto is_dead = [&](const Line& line) { return linked_member(world, *cluster->leader, line.id) == nullptr; };
  const auto found = std::ranges::find_if(cluster->roster().lines, is_dead);
  return found == cluster->roster().lines.end() ? nullptr : &*found;
}

bool recover(World& world, Pod& /*pod*/) {
  for (Pod& pod : world.pods) pod.has_refused = false;
  Pod* pod =
      cluster_with_leader(world) == nullptr && !world.has_no_member_to_recover_on ? next_candidate(world) : nullptr;
  if (pod != nullptr) type_recover(world, *pod, Order::recover);
  return pod != nullptr;
}

bool follow_refusal(World& world) {
  Pod* pod = std::exchange(world.recovering, nullptr);
  if (pod == nullptr) return false;
  const Process& process = pod->processes[by_hand];
  const entrypoint::Reason& reason = process.outcome.reason;
  if (!process.outcome.is<entrypoint::Refuse>() && !pod->volume.disk.recovery_failed) {
    if (process.outcome.is<entrypoint::Done>())
      world.count(event, process.order == Order::recover ? "operator: `recover` goes through without --yes"
                                                         : "operator: `recover` takes --yes");
    return false;
  }
  if (reason.is(why::recovery_is_in_doubt)) {
    // The proof is at hand where every other voter runs or is blank, in its own pod and under its own name.
    const auto is_plain = [&](const Line& line) {
      const Pod& other = world.pods[line.ordinal];
      const bool is_blank = other.beacon && !other.beacon->data;
      return line.host == line.ordinal && line.started && (other.etcd.id == line.id ? other.etcd.published : is_blank);
    };
    const auto is_listed_or_blank = [&](const Pod& other) {
      return !world.wants(other) || pod->etcd.view->at(other.ordinal) != nullptr ||
             (other.beacon && !other.beacon->data);
    };
    const bool has_proof = pod->etcd.published && !pod->etcd.cluster->has_auth &&
                           std::ranges::all_of(pod->etcd.view->lines, is_plain) &&
                           std::ranges::all_of(world.pods, is_listed_or_blank);
    world.check("`recover` asks for --yes only where there is a doubt", !has_proof);
    type_recover(world, *pod, Order::recover_yes);
    return true;
  }
  // Those that have refused because of its longer log may go ahead now.
  if (pod->volume.damage != Damage::none && pod->volume.disk.recovery_failed) {
    for (Pod& other : world.pods)
      other.has_refused = other.has_refused && other.volume.damage != Damage::none && other.volume.disk.recovery_failed;
  }
  pod->has_refused = true;
  Pod* next = next_candidate(world);
  if (reason.is(why::has_longer_log) || reason.is(why::has_newer_log)) {
    const Host host = host_in(std::get<std::string>(reason.details.front()));
    const int named = is_former(host) ? host - former_name(0) : host;
    if (named >= 0 && named < most_members && world.pods[named].exists() && !world.pods[named].has_refused)
      next = &world.pods[named];
  }
  world.has_no_member_to_recover_on = next == nullptr;
  if (next != nullptr) type_recover(world, *next, Order::recover);
  return next != nullptr;
}

bool recover_or_give_up(World& world, Pod& pod) {
  if (recover(world, pod)) return true;
  const auto has_a_database = [&](const Pod& other) {
    return world.wants(other) && (other.volume.disk.blank() || other.volume.disk.garbled) &&
           other.volume.database.applied >= 0;
  };
  const auto holder = std::ranges::find_if(world.pods, has_a_database);
  if (holder != world.pods.end() && !world.has_no_member_to_recover_on) {
    type_recover(world, *holder, Order::recover);
  } else if (std::ranges::none_of(world.pods, [&](const Pod& other) { return is_sound_voter(world, other); })) {
    order(world, pod, Order::recover_empty_yes);
  } else {
    return false;
  }
  return true;
}

bool rejoin(World& world, Pod& pod) {
  const History* kept = cluster_with_leader(world);
  if (kept == nullptr || pod.volume.disk.blank() || (pod.volume.disk.has_data() && pod.volume.cluster == kept))
    return false;
  return give_data_up(world, pod);
}

bool give_data_up(World& world, Pod& pod) {
  order(world, pod, Order::rejoin);
  return true;
}

bool replace_data(World& world, Pod& pod) {
  return cluster_with_leader(world) != nullptr ? give_data_up(world, pod) : recover_or_give_up(world, pod);
}

bool sort_volumes_out(World& world, Pod& pod) {
  Pod& owner = world.pods[pod.volume.owner];
  const bool is_missed = !pod.volume.is_copy && world.wants(owner) && owner.volume.owner != owner.ordinal;
  if (is_missed && (!owner.volume.is_copy || owner.volume.owner != pod.ordinal)) {
    exchange_volumes(world, pod, owner);
    world.has_no_member_to_recover_on = false;
    return true;
  }
  return cluster_with_leader(world) != nullptr ? give_data_up(world, pod) : recover(world, pod);
}

bool remove_dead_member(World& world, Pod& pod) {
  const Line* dead = dead_member(world);
  if (dead != nullptr) order(world, pod, Order::remove, dead->ordinal);
  return dead != nullptr;
}

bool restart(World& world, Pod& pod) {
  const bool may_found =
      std::ranges::all_of(world.pods, [](const Pod& other) { return !other.exists() || other.volume.disk.blank(); });
  if (!may_found && cluster_with_leader(world) == nullptr) return recover(world, pod);
  world.note(&pod, "the operator restarts it");
  pod.exits = 0;
  stop_container(world, pod);
  return true;
}

bool repair_store(World& world, Pod& /*pod*/) {
  world.snapshots.push_back(true);
  world.stir();
  return true;
}

void start_over(World& world) {
  constexpr const char* promise = "the ways out lead out, unless no sound voter is left";
  const auto count_sound = [&](auto among) {
    return std::ranges::count_if(world.pods, [&](const Pod& pod) { return among(pod) && is_sound_voter(world, pod); });
  };
  const bool is_outsider_sound = count_sound([](const Pod& pod) { return pod.ordinal == outsider; }) > 0;
  const bool is_misplaced = std::ranges::any_of(world.pods, [](const Pod& pod) {
    return pod.exists() && pod.volume.cluster != nullptr && pod.volume.owner != pod.ordinal;
  });
  const bool has_sound_voter = count_sound([](const Pod& pod) { return pod.ordinal != outsider; }) > 0;
  // Stated limits: the outside member runs no entrypoint, and another member's data may be given a wrong log's length.
  const char* ending = is_outsider_sound                 ? "limit: an outside member must be recovered by its own means"
                       : has_sound_voter && is_misplaced ? "limit: `recover` on misplaced data names the wrong member"
                                                         : "operator: starts over, with no sound voter left";
  world.check(promise, !has_sound_voter, !is_outsider_sound && !(has_sound_voter && is_misplaced));
  world.check("a cluster is whole after all volumes were emptied", !std::exchange(world.has_started_over, true));
  world.count(event, ending);
  world.note(nullptr, "{}", ending);
  for (Pod& pod : world.pods) {
    if (pod.exists()) delete_pod(world, pod);
    pod.volume = {};
    pod.exits = 0;
  }
  world.calls.clear();
  world.setting.endpoint = false;
  world.first_harmed = nullptr;
  world.ways_out_taken = 1;
}

}  // namespace sim
