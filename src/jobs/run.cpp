// `run`: the loop goes round until the step is to become etcd.

#include "core/claims.h"
#include "core/explain.h"
#include "core/founding.h"
#include "core/starting.h"
#include "core/upgrading.h"
#include "jobs/jobs.h"
#include "jobs/loop.h"

namespace entrypoint::jobs {
namespace {

bool is_untouched(const Disk& disk) {
  return disk.content == Content::nothing && disk.request == Request::none && !disk.ticket;
}

class Run : public Job {
 public:
  Run(World world, Setup setup) : Job(world, std::move(setup), {.checks_host = false}) {}

  Step preview() {
    peek_until_ = {};
    if (const Reason wrong = wrong_host()) return refuse_because(wrong);
    read_data();
    survey_as_needed();
    if (decide().is<OfferTicket, ListSnapshots>() && !facts_.restore_from.empty()) list_snapshots();
    const Step step = decide();
    return step.is<OfferTicket>() ? restore_instead(facts_, step.reason).value_or(step) : step;
  }

 private:
  void observe() override {
    const bool is_first = std::exchange(is_first_round_, false);
    const std::optional<Facts> early = is_first ? survey_during_preflight() : std::nullopt;
    const Duration surveyed = world_.clock.now();
    world_.host.etcd_version();  // which finds bad arguments before a byte has changed
    if (!is_locked_) lock_volume();
    read_data();
    if (early && world_.clock.now() < surveyed + survey_lifetime && is_untouched(facts_.disk)) {
      facts_ = *early;
      facts_.version = world_.host.etcd_version();
      return;
    }
    // A pod that waits must answer: a refused connection would count as sure absence for a founder without a size.
    if (!is_first || !is_plain_restart(facts_)) world_.network.show_beacon(beacon_for(facts_));
    survey_as_needed();
  }

  Step decide() override { return decide_start(facts_); }

  std::optional<Step> act(const Step& step) override {
    if (!std::exchange(has_acted_, true)) world_.host.log(Level::info, explain(facts_));
    log_.reset();
    const Cases cases{[&](const SetAside&) { return set_aside(step); },
                      [&](const OfferTicket& offer) { return take_ticket(step, world_.host.make_ticket(offer)); },
                      [&](const AdoptTicket& ticket) { return take_ticket(step, ticket); },
                      [&](const NoteSnapshot&) { return note_snapshot(step); },
                      [&](const Recover& recovery) { return recover(step, recovery); },
                      [&](const GiveUpRecovery&) { return give_up_recovery(step); },
                      [&](const ListSnapshots&) { return list_snapshots(); },
                      [&](const Restore& restore) { return this->restore(restore); },
                      [&](const InstallStaged&) { return install_staged(step); },
                      [&](const AddMember& add) { return add_member(step, add); },
                      [&](const RemoveMember& old) { return remove_member(step, old.member); },
                      [&](const auto&) {
                        return step.is<Restart, Found, StartFounder, StartJoiner>() ? become_etcd(step)
                                                                                    : Job::act(step);
                      }};
    return std::visit(cases, step.action);
  }

  // Asking etcd for its version takes longer than a survey, so an empty disk does both at once. Nothing is written.
  std::optional<Facts> survey_during_preflight() try {
    read_disk();
    if (!is_untouched(facts_.disk)) return std::nullopt;
    world_.network.show_beacon(beacon_for(facts_));
    survey_as_needed();
    return facts_;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // the round will meet the same, and tell
  }

  void lock_volume() try {
    world_.volume.lock();
    is_locked_ = true;
  } catch (const Failure& failure) {
    // Unless another process has the volume, none can run etcd here, so the port is ours to tell of the data.
    read_disk();
    const Beacon beacon = beacon_for(facts_);
    beacon.data&& failure.cause != Cause::volume_in_use ? world_.network.show_beacon(beacon)
                                                        : world_.network.hide_beacon();
    throw;
  }

  void read_data() {
    read_disk();
    facts_.version = world_.host.etcd_version();
    if (!log_ && needs_log(facts_)) log_ = world_.volume.read_log(facts_.disk);
    if (log_ && facts_.disk.has_data()) facts_.disk.add_log(*log_);
  }

  void survey_as_needed() {
    if (is_plain_restart(facts_)) return survey({Depth::lists, restart_deadline, heard_enough});
    if (needs_size(facts_)) learn_size();
    const bool peeks = facts_.in_kubernetes && world_.clock.now() < peek_until_;  // new pods may have no names yet
    if (facts_.disk.blank()) return survey({.enough = heard_enough, .peek_first = peeks});
    survey(facts_.disk.request != Request::none ? Scope{} : Scope{Depth::leaders, restart_deadline, heard_enough});
  }

  std::optional<Step> set_aside(const Step& step) {
    world_.host.check_settings();  // as a blank disk's start does
    facts_.memory.has_new_cluster = false;
    world_.host.log(Level::warning, why::data_is_set_aside(world_.volume.set_aside(), step.reason));
    return std::nullopt;
  }

  void set_leftovers_aside() {
    if (facts_.disk.content == Content::leftovers)
      world_.host.log(Level::info, why::leftovers_are_set_aside(world_.volume.set_aside()));
  }

  std::optional<Step> take_ticket(const Step& step, const Ticket& ticket) {
    world_.volume.store_ticket(ticket);
    log(facts_.sizing == Sizing::unset ? Level::warning : Level::info, step);
    return std::nullopt;
  }

  std::optional<Step> note_snapshot(const Step& step) {
    world_.volume.note_snapshot(facts_.disk);
    log(Level::info, step);
    return std::nullopt;
  }

  std::optional<Step> recover(const Step& step, const Recover& recovery) try {
    log(Level::warning, step);
    world_.host.stage_recovery(facts_.disk, recovery.predecessor);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    world_.host.log(Level::error,
                    why::recovery_has_failed(++facts_.memory.failed_recoveries, recovery_attempts, error.what()));
    return std::nullopt;
  }

  std::optional<Step> give_up_recovery(const Step& step) {
    world_.host.log(Level::error, step.reason);
    world_.volume.fail_recovery();
    facts_.memory.failed_recoveries = 0;
    return std::nullopt;
  }

  std::optional<Step> list_snapshots() {
    const auto list = [&] { facts_.snapshots = world_.host.list_snapshots(); };
    facts_.store_problem = world_.clock.now() < fetches_.due ? fetches_.problem : listings_.attempt(world_.clock, list);
    return decide();
  }

  std::optional<Step> restore(const Restore& restore) {
    bool is_sound = false;
    std::string& problem = facts_.store_problem;
    problem = listings_.attempt(world_.clock, [&] { world_.host.prepare_to_restore(restore.file); });
    if (problem.empty())
      problem = fetches_.attempt(world_.clock, [&] { is_sound = world_.host.stage_restore(restore.file); });
    if (is_sound) {
      const bool is_newest = restore.file == facts_.snapshots->front();
      world_.host.log(is_newest ? Level::warning : Level::error,
                      (is_newest ? why::restored : why::restored_older)(restore.location));
      return std::nullopt;
    }
    if (problem.empty()) {
      world_.host.log(Level::error, why::skipping_snapshot(restore.location));
      facts_.memory.damaged_snapshots.insert(restore.file);
    }
    return decide();
  }

  std::optional<Step> install_staged(const Step& step) {
    world_.volume.install_staged();
    facts_.memory.has_new_cluster = true;
    log(Level::info, {step.action, why::new_cluster_is(world_.volume.read().cluster_id)});
    return std::nullopt;
  }

  // A member whose ticket cannot be stored would be removed and added for ever, and a voter may cost the quorum.
  std::optional<Step> add_member(const Step& step, const AddMember& add) {
    set_leftovers_aside();  // where `prune` can free their room
    if (const Reason shortage = world_.volume.make_room(add.room)) return wait_because(shortage);
    world_.volume.prepare_to_join();
    return call(step, [&] { world_.volume.store_ticket(world_.network.add_member(add)); });
  }

  std::optional<Step> remove_member(const Step& step, Id member) {
    const auto obstacle = Job::act(step);
    return obstacle ? obstacle : add_without_survey(facts_, member);
  }

  // Returns only if something stands in the way, or a request has come in meanwhile.
  std::optional<Step> become_etcd(const Step& step) {
    Volume& volume = world_.volume;
    if (const Reason shortage = facts_.disk.blank() ? volume.make_room(wal_file_size) : Reason{})
      return wait_because(shortage);
    world_.network.hide_beacon();  // from here on the disk is no longer sure to be blank
    set_leftovers_aside();
    if (facts_.disk.has_data()) volume.spend_ticket();
    volume.mark_as_etcd(true);
    if (volume.read().request != facts_.disk.request) {
      volume.mark_as_etcd(false);
      return std::nullopt;
    }
    note_start(member_started_by(facts_, step.action));
    const auto* joiner = std::get_if<StartJoiner>(&step.action);
    if (const Reason warning = joiner != nullptr ? upgrade_warning(facts_, *joiner) : Reason{})
      world_.host.log(Level::warning, warning);
    log(Level::info, step);
    if (!step.is<Restart>() || std::get<Restart>(step.action).needs_promote) world_.host.start_promote();
    world_.host.exec_etcd(step.action);
    return std::nullopt;
  }

  // A member on a full volume must still start.
  void note_start(Id member) try {
    if (const LastStart start = world_.host.start_as(member); start != facts_.disk.last_start)
      world_.volume.store_last_start(start);
  } catch (const std::runtime_error& error) {
    world_.host.log(Level::warning, why::start_is_not_noted(error.what()));
  }

  Duration peek_until_ = world_.clock.now() + time_to_peek;
  std::optional<Log> log_;  // kept while we wait
  Backoff listings_{0ms, store_pause, store_pause}, fetches_{0ms, store_pause, longest_restore_pause};
  bool is_first_round_ = true, is_locked_ = false, has_acted_ = false;
};

}  // namespace

Step run(World world, Setup setup) { return Run(world, std::move(setup)).drive(); }

std::pair<Facts, Step> dry_run(World world, Setup setup) {
  Run job(world, std::move(setup));
  const Step step = job.preview();
  return {job.facts(), step};
}

}  // namespace entrypoint::jobs
