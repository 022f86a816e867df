// `remove`, `rejoin` and `recover`. The last two leave a request on the volume, and `run` does the rest.

#include "core/explain.h"
#include "core/ownership.h"
#include "core/recovery.h"
#include "core/removing.h"
#include "jobs/jobs.h"
#include "jobs/loop.h"

namespace entrypoint::jobs {
namespace {

class Remove : public Job {
 public:
  Remove(World world, const Setup& setup, std::string name)
      : Job(world, setup, {.is_watched = true, .checks_host = false}), name_(std::move(name)) {}

 private:
  Step decide() override { return decide_remove(facts_, name_, target_); }

  std::optional<Step> act(const Step& step) override {
    const auto obstacle = Job::act(step);
    return !obstacle && step.is<RemoveMember>() ? done({}) : obstacle;
  }

  std::string name_;
  Id target_ = 0;
};

class Rejoin : public Job {
 public:
  Rejoin(World world, const Setup& setup) : Job(world, setup, {.is_watched = true}) {}

 private:
  Step decide() override { return decide_rejoin(facts_); }

  std::optional<Step> act(const Step& step) override {
    if (!step.is<SubmitRequest>()) return Job::act(step);
    if (volume_.free_room() < room_to_rejoin(facts_)) host_.log(Level::warning, why::may_lack_room());
    const Reason next = submit(std::get<SubmitRequest>(step.action));
    turn_from_.reset();  // the turn is left to run out, since etcd has yet to stop
    return done(why::both(step.reason, next));
  }
};

class RequestRecovery : public Job {
 public:
  RequestRecovery(World world, const Setup& setup, bool empty, bool operators_word)
      : Job(world, setup, {.is_watched = true}), empty_(empty), operators_word_(operators_word) {}

 private:
  void observe() override {
    observe_everything();
    if (!empty_) ask_for_log_lengths(facts_, network_);
    // The database trails the log, and a member that waits is compared with others that wait by both.
    if (facts_.disk.has_data() && !volume_.etcd_process()) facts_.disk.add_log(volume_.read_log(facts_.disk));
  }

  Step decide() override { return (empty_ ? decide_empty_recovery : decide_recovery)(facts_, operators_word_); }

  std::optional<Step> act(const Step& step) override {
    const SubmitRequest& request = std::get<SubmitRequest>(step.action);
    if (empty_) return done(why::founding_alone(facts_.self.name, step.reason, submit(request)));
    host_.prepare_to_recover();
    const Reason note = host_.can_bump_revision() ? Reason{} : why::note(why::cannot_bump_revision());
    const Reason others = has_lost_all_addresses(facts_) ? why::others_follow() : why::others_need_rejoin();
    return done(why::recovering(facts_.self.name, step.reason, others, note, submit(request)));
  }

  bool empty_, operators_word_;
};

}  // namespace

Step remove(World world, const Setup& setup, const std::string& name) { return Remove(world, setup, name).drive(); }
Step rejoin(World world, const Setup& setup) { return Rejoin(world, setup).drive(); }

Step recover(World world, const Setup& setup, bool empty, bool operators_word) {
  return RequestRecovery(world, setup, empty, operators_word).drive();
}

}  // namespace entrypoint::jobs
