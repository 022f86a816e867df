// No member forgets what it has acknowledged, and no data is put out of use unasked.

#include "sim/network.h"
#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {
namespace {

// The first pod that starts on a stranger's data becomes that member, and all other copies are copies of its volume.
void take_over(World& world, Pod& pod) {
  for (Pod& other : world.pods) {
    if (other.volume.member == pod.volume.member) other.volume.owner = pod.ordinal;
  }
  for (Roster& roster : world.rosters) {
    for (Line& line : roster.lines) line.ordinal = line.id == pod.volume.member ? pod.ordinal : line.ordinal;
  }
  pod.volume.is_copy = false;
}

void check_version(World& world, const Pod& pod) {
  const Volume& volume = pod.volume;
  if (pod.ordinal == outsider) return;
  const int stored = volume.database.version.minor;
  // A stated limit: a full volume has taken no record of the last upgrade.
  const auto& start = volume.disk.last_start;
  const bool could_fail = pod.full_until > 0 || world.setting.unlucky_calls;
  const bool is_unrecorded =
      could_fail && start && start->version.minor < stored && start->version.minor == pod.version.minor;
  world.check("no etcd starts on data that is too new, or two versions old",
              pod.version.minor >= stored && pod.version.minor <= std::max(stored, volume.cluster->version.minor) + 1,
              volume.database.applied >= 0 && !is_unrecorded);
  if (pod.version >= etcd_3_7.line())
    world.check("etcd 3.7 replays no v2 entry", !volume.has_v2_entries,
                volume.database.applied >= 0 && volume.damage != Damage::log);
}

}  // namespace

void check_blank_start(World& world, const Pod& pod) {
  const History& cluster = *pod.etcd.cluster;
  const Roster& roster = cluster.roster();
  const Id id = pod.etcd.id;
  const bool is_fresh = std::ranges::find(cluster.used, id) == cluster.used.end();
  // A stated limit. Every quorum has a member that holds the later add, so this ID's vote can elect nobody.
  const bool is_misled = !is_fresh && pod.etcd.misled && roster.has_removed(id);
  const bool is_second_of_two =
      roster.voters() == 2 && roster.has_voter(id) && std::ranges::all_of(world.pods, [&](const Pod& other) {
        const Volume& volume = other.volume;
        return volume.cluster != &cluster || volume.is_copy || !roster.has_voter(volume.member) ||
               volume.stored == cluster.last();
      });
  world.check("a blank disk never starts under an ID that may have voted", is_fresh || is_second_of_two, !is_misled);
  if (!is_fresh)
    world.count(event, is_misled ? "limit: etcd takes a removed ID from a stale peer"
                                 : "limit: the second of two voters starts blank");
}

void check_start_on_data(World& world, Pod& pod) {
  const Volume& volume = pod.volume;
  const Survey& survey = pod.processes[run].survey;
  const bool is_readable = volume.damage != Damage::database;
  if (is_readable) check_version(world, pod);
  if (is_readable && volume.owner == outsider && pod.ordinal != outsider) {
    // Each pod that may have a copy must have been heard, or it could do the same.
    const bool is_first = std::ranges::none_of(world.pods, [&](const Pod& other) {
      return other.ordinal < pod.ordinal && other.volume.member == volume.member;
    });
    world.check("no pod past the wanted size leads on a stranger's data",
                is_first || world.size_at(survey.began - 2 * second) > pod.ordinal || world.size > pod.ordinal,
                world.setting.sizing == Setting::Sizing::statefulset && world.sizes.size() <= 2);
    world.check("only the first of several copies of a stranger's data starts", is_first,
                world.sizes.size() == 1 && world.harms == 0);
    if (!is_first) throw Beyond{};
    return take_over(world, pod);
  }
  if (const Pod& old = world.pods[twin]; &pod != &old && old.etcd.id == volume.member) {
    const auto heard_it = [&](const Survey::Question& one) {
      return one.etcd == &old && one.roster->find(volume.member) != nullptr &&
             one.roster->find(volume.member)->host == one.host &&
             one.roster->find(volume.member)->announced_as == nowhere;  // or its client URL leads to this pod
    };
    // A stated limit: a copy under the same name cannot tell that its original runs, unless that answers.
    world.check("no second etcd starts under the ID of one that answers",
                std::ranges::none_of(survey.questions, heard_it), !survey.slow && old.etcd.published);
    world.count(event, "limit: a copy starts under its own name, while its original is out of sight");
    throw Beyond{};
  }
  // A stated limit: nothing on such a volume says whose it is.
  const bool lists_it = is_readable && volume.database.applied >= 0 &&
                        volume.cluster->log[volume.database.applied]->find(volume.member) != nullptr;
  const bool is_own = volume.owner == pod.ordinal;
  const bool is_strangers = !is_own && !volume.had_record && lists_it &&
                            volume.cluster->log[volume.database.applied]->find(volume.member)->announced_as == outsider;
  world.check("no etcd starts on another member's data", is_own,
              is_own || ((volume.had_record || lists_it) && !is_strangers) ||
                  (is_strangers && world.harms == 0 && world.sizes.size() == 1));
  if (is_own) return;
  world.count(event, "limit: nothing on a misplaced volume tells whose it is");
  throw Beyond{};
}

void check_set_aside(World& world, Pod& pod) {
  const Volume& volume = pod.volume;
  const Process& process = pod.processes[run];
  if (volume.cluster == nullptr || process.facts->disk.request == entrypoint::Request::rejoin) return;
  if (is_replacement(process.step)) return check_replacement_of_damage(world, pod);
  const History& cluster = *volume.cluster;
  const auto took_its_place = [&](const History& other) { return other.recovered_from == &cluster; };
  const bool has_moved = is_listed_at_an_old_address(volume) && std::ranges::any_of(world.clusters, took_its_place);
  const bool is_obsolete = cluster.roster().has_removed(volume.member) || has_moved;
  world.check("data is set aside only after a removal, as a copy, or if asked", is_obsolete || volume.is_copy);
  if (is_obsolete) return;
  const Pod& original = world.pods[volume.owner];
  const bool is_spare = working_leader(world, cluster) != nullptr && original.etcd.id == volume.member &&
                        original.volume.committed >= volume.committed && volume.ahead_by == 0;
  const bool is_noticed = cluster.last_removal + time_to_notice < process.survey.began;  // it may have taken the leader
  world.check("a copy is set aside only while its original runs with a quorum, and is as far", is_spare,
              is_still_exact(world, process.survey) && is_noticed);
}

void check_prune(World& world, const Pod& pod) {
  const auto has_a_quorum = [&](const History& cluster) { return working_leader(world, cluster) != nullptr; };
  world.check("`prune` deletes only beside a cluster with a quorum", std::ranges::any_of(world.clusters, has_a_quorum),
              is_exact(world, pod.processes[probe].survey) && world.changed + 3 * second < world.now);
}

}  // namespace sim
