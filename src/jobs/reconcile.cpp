// `reconcile`: runs beside etcd, on the same volume and settings.

#include "core/reconciling.h"
#include "jobs/jobs.h"
#include "jobs/loop.h"

namespace entrypoint::jobs {
namespace {

class Reconcile : public Job {
 public:
  using Job::Job;

 private:
  void observe() override {
    if (auto changed = host_.changed_settings()) {  // as a mounted ConfigMap does under a running pod
      follow(*changed);
      calm_until_ = {};
    }
    read_disk();
    if (!facts_.disk.has_data()) return;
    // The cheap survey takes no login and no Kubernetes API. A member past the StatefulSet's size that still answers
    // has a pod to `leave`, and can wait for the next full one.
    if (!auth_is_due(facts_) && clock_.now() < calm_until_) {
      survey({.depth = Depth::own_health, .asks_service = false});
      if (is_calm(facts_)) return;
    }
    calm_until_ = {};
    facts_.size_came_first = facts_.recovers_unasked && is_leaderless_;
    if (facts_.size_came_first) learn_size();
    survey({});
    is_leaderless_ = none_of(find_clusters(facts_), &Cluster::has_leader);
    if (!facts_.size_came_first && we_lead(facts_)) learn_size();
    if (const auto contact = auth_is_due(facts_) ? contact_for_auth(facts_) : std::nullopt)
      try_auth([&] { return network_.auth_is_on(*contact); });
  }

  Step decide() override {
    Step step = decide_reconcile(facts_);
    if (!step.is<Done>()) calm_until_ = {};
    if (step.is<Done>() && facts_.depth == Depth::leaders) calm_until_ = clock_.now() + between_full_surveys;
    return step;
  }

  std::optional<Step> act(const Step& step) override {
    if (const auto* request = std::get_if<SubmitRequest>(&step.action)) {
      host_.prepare_to_recover();
      host_.log(Level::warning, why::both(step.reason, submit(*request)));
      return std::nullopt;
    }
    if (!step.is<EnableAuth>()) return Job::act(step);
    try_auth([&] {
      host_.log(Level::info, why::auth_is_enabled(network_.enable_auth(std::get<EnableAuth>(step.action).contact)));
      return true;
    });
    return decide();
  }

  void try_auth(const std::function<bool()>& is_on_afterwards) try {
    if (is_on_afterwards()) facts_.memory.auth_is_on_in = facts_.disk.cluster_id;
  } catch (const std::runtime_error& error) {
    facts_.auth_problem = error.what();
  }

  Duration calm_until_{};
  bool is_leaderless_ = false;
};

}  // namespace

Step reconcile(World world, const Setup& setup, Duration timeout) {
  // The pause outlasts a cached size, which is thus never older than the list that it is held against.
  return Reconcile(
             world, setup,
             {.deadline = timeout, .least_pause = size_lifetime, .repeats = timeout == forever, .checks_host = false})
      .drive();
}

}  // namespace entrypoint::jobs
