// `defrag`: what `reconcile` does for space, at once and on every voter.

#include "core/space.h"
#include "jobs/jobs.h"
#include "jobs/loop.h"

namespace entrypoint::jobs {
namespace {

class Defrag : public Job {
 public:
  Defrag(World world, const Setup& setup, bool compacts, Duration timeout)
      : Job(world, setup, {.deadline = timeout, .checks_host = false, .renews_deadline = true}),
        progress_{.compacts = compacts} {}

 private:
  void observe() override {
    read_disk();
    if (facts_.disk.has_data()) facts_.room = volume_.free_room();
    // A visitor's firewall may drop what goes to the peer ports.
    const auto all_serve = [](const Facts& heard) {
      return heard.self.name.empty() && any_of(find_clusters(heard), all_voters_serve);
    };
    survey({.enough = all_serve, .asks_metrics = true});
    const auto clusters = find_clusters(facts_);
    const Cluster* cluster = cluster_at_hand(facts_, clusters);
    const auto contact = cluster != nullptr && !progress_.done.empty() ? cluster->find_contact() : std::nullopt;
    const Alarms alarms = contact ? network_.list_alarms(*contact) : Alarms{.problem = why::no_answer()};
    progress_.alarms = alarms.problem ? std::nullopt : std::optional(alarms.raised);
  }

  Step decide() override { return decide_defrag(facts_, progress_); }

  std::optional<Step> act(const Step& step) override {
    if (const auto* call = std::get_if<Defragment>(&step.action)) return defragment(step, *call);
    // Two of these commands may each have the other's leader left, and would pass the leadership to and fro.
    if (step.is<MoveLeader>() && hand_overs_ == most_hand_overs) return refuse(why::gave_up(step.reason));
    const auto obstacle = Job::act(step);
    hand_overs_ += step.is<MoveLeader>() && !obstacle ? 1 : 0;
    if (const auto* compaction = std::get_if<CompactHistory>(&step.action); compaction != nullptr && !obstacle) {
      progress_.revision = compaction->revision;
      progress_.compacted.insert(compaction->contact.client_url);
    }
    if (step.is<MoveLeader>()) clock_.sleep(time_to_follow_leader);
    return obstacle;
  }

  // One that has failed is not repeated, since each attempt holds its member up.
  std::optional<Step> defragment(const Step& step, const Defragment& call) try {
    host_.log(Level::info, step.reason);
    network_.call(call);
    const auto clusters = find_clusters(facts_);
    progress_.done[call.member] = cluster_at_hand(facts_, clusters)->status_of(call.member)->status.db_size;
    return std::nullopt;
  } catch (const Failure& failure) {
    return refuse(why::gave_up(why::step(step.action, why::quoted(failure.what()))));
  }

  DefragProgress progress_;
  int hand_overs_ = 0;
};

}  // namespace

Step defrag(World world, const Setup& setup, bool compacts, Duration timeout) {
  return Defrag(world, setup, compacts, timeout).drive();
}

}  // namespace entrypoint::jobs
