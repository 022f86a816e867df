#include "sim/promises.h"

#include "core/damage.h"
#include "sim/network.h"
#include "sim/raft.h"

namespace sim {
namespace {

using entrypoint::Request;

void check_add(World& world, Pod& pod, const Process& process) {
  pod.added_after = is_exact(world, process.survey) && !world.setting.rough_network ? process.survey.began : -never;
  world.check("a blank pod takes no side between two clusters", leaders_in_sight(world, pod, process.survey) < 2,
              is_exact(world, process.survey));
  const Time lag = world.setting.sizing == Setting::Sizing::statefulset ? second : never / 2;
  const bool was_wanted = std::ranges::any_of(world.sizes, [&](const auto& size) {
    return pod.ordinal < world.size_at(std::max(size.first, process.survey.began - lag));
  });
  world.check("a pod past the wanted size adds no member", was_wanted);
}

void check_restart(World& world, const Pod& pod, const Process& process) {
  if (process.step.is<entrypoint::Restart, entrypoint::TryEtcd>()) {
    world.check("a member does not start beside another cluster's leader",
                leaders_in_sight(world, pod, process.survey, pod.volume.cluster) == 0, is_exact(world, process.survey));
  }
  const bool beside_another = std::ranges::any_of(process.survey.questions, [&](const auto& question) {
    return question.cluster != nullptr && question.cluster != pod.volume.cluster;
  });
  const bool has_cause = beside_another || process.facts->disk.request != Request::none ||
                         is_listed_at_an_old_address(pod.volume) || pod.volume.owner != pod.ordinal ||
                         has_namesake(world, pod) || pod.version != world.image ||
                         world.image != world.setting.first_image || entrypoint::has_died_in_trial(*process.facts);
  world.check("a member with data does not wait for its peers", !process.step.is<entrypoint::Wait>(), !has_cause);
}

void check_run(World& world, Pod& pod, const Process& process) {
  const Step& step = process.step;
  const entrypoint::Facts& facts = *process.facts;
  if (step.is<entrypoint::Found, entrypoint::Restore>()) check_founding(world, pod);
  if (step.is<entrypoint::AddMember>()) check_add(world, pod, process);
  if (step.is<entrypoint::SetAside>() && facts.disk.request == Request::rejoin) check_rejoin(world, pod, process);
  if (step.is<entrypoint::Recover>()) {
    world.check("nothing is recovered beside a leader that answers", leaders_in_sight(world, pod, process.survey) == 0,
                is_exact(world, process.survey));
  }
  if (facts.disk.has_data()) return check_restart(world, pod, process);
  const bool heard_a_member = std::ranges::any_of(process.survey.questions, [](const auto& question) {
    return question.cluster != nullptr && question.host < most_members && question.roster->at(question.host) != nullptr;
  });
  const bool may_join = facts.sizing != entrypoint::Sizing::unanswered && !facts.past_wanted_size();
  if (facts.disk.request == Request::found_alone && heard_a_member && may_join && !step.is<entrypoint::DropRequest>()) {
    pod.volume.asked_by_hand = false;
  }
}

}  // namespace

bool is_undisturbed(const World& world, Time survey_began) {
  return std::max(world.disturbed, world.requested) + time_to_notice < survey_began &&
         world.paused_until < survey_began;
}

bool hears_all(const World& world, const Survey& survey) { return !survey.slow && has_true_names(world, survey); }

bool has_true_names(const World& world, const Survey& survey) {
  return world.dns_down_until <= survey.began &&
         std::ranges::none_of(world.dns, [&](const DnsRecord& record) { return record.stale_until > survey.began; });
}

bool is_exact(const World& world, const Survey& survey) {
  return hears_all(world, survey) && is_undisturbed(world, survey.began);
}

bool is_still_exact(const World& world, const Survey& survey) {
  return is_exact(world, survey) && world.changed < survey.began;
}

bool waits_in_sight(const World& world, const Pod& from, const Survey& survey, const Pod& other) {
  return &other != &from && &other != &world.pods[twin] && other.beacon && other.beacon_since < survey.began &&
         is_exact(world, survey) && survey.asked[other.ordinal] && reaches(world, from, other);
}

int leaders_in_sight(const World& world, const Pod& pod, const Survey& survey, const History* besides) {
  return static_cast<int>(std::count_if(world.pods.begin(), world.pods.begin() + most_members, [&](const Pod& other) {
    const Etcd& etcd = other.etcd;
    return etcd.published && etcd.cluster != besides && survey.asked[other.ordinal] && reaches(world, pod, other) &&
           working_leader(world, *etcd.cluster) == &other && etcd.leads_since < survey.began &&
           std::ranges::none_of(world.pods, [&](const Pod& voter) {  // whose start may have brought the quorum back
             return linked(world, other, voter) && voter.etcd.up_since >= survey.began &&
                    linked_voters(world, other, voter.etcd.id) < etcd.cluster->roster().quorum();
           });
  }));
}

int linked_voters(const World& world, const Pod& from, Id without) {
  return static_cast<int>(std::ranges::count_if(from.etcd.cluster->roster().lines, [&](const Line& line) {
    return !line.learner && line.id != without && linked_member(world, from, line.id) != nullptr;
  }));
}

bool has_namesake(const World& world, const Pod& pod) {
  return world.pods[twin].exists() && world.pods[twin].ordinal == pod.ordinal;
}

bool is_listed_at_an_old_address(const Volume& volume) {
  const Database& database = volume.database;
  const Line* line = database.applied < 0 ? nullptr : database.cluster->log[database.applied]->find(volume.member);
  return line != nullptr && line->host != line->ordinal;
}

void check_decision(World& world, Pod& pod, Command command) {
  Process& process = pod.processes[command];
  const Step& step = process.step;
  if (std::exchange(process.has_replaced, false)) check_record(world, pod, process);
  process.decided_at = world.now;
  if (step.is<entrypoint::Wait, entrypoint::Refuse>())
    world.check("waiting and refusing are explained", bool(step.reason));
  if (command == run) check_run(world, pod, process);
  if (command == leave && step.is<entrypoint::Done>()) check_stop(world, pod);
  if (command == reconcile && !process.facts->lasted({entrypoint::Condition::Kind::member_listed, pod.volume.member},
                                                     entrypoint::Duration(1))) {
    process.watching_since = world.now;
  }
  if (command != by_hand || !step.is<entrypoint::SubmitRequest>()) return;
  if (process.order == Order::rejoin) return check_rejoin(world, pod, process);
  world.check("`recover` refuses beside a leader that answers", leaders_in_sight(world, pod, process.survey) == 0,
              is_exact(world, process.survey));
  if (process.order == Order::recover || process.order == Order::recover_yes)
    check_recovery_verdict(world, pod, process);
  if (process.order == Order::recover_empty) check_no_data_is_passed(world, pod, process);
}

}  // namespace sim
