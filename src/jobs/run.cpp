// `run`: the loop goes round until the step is to become etcd.

#include "core/claims.h"
#include "core/damage.h"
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
  Run(World world, const Setup& setup) : Job(world, setup, {.checks_host = false}) {}

  Step preview() {
    peek_until_ = {};
    if (const Reason wrong = wrong_host()) return refuse(wrong);
    read_data();
    facts_.disk.last_attempt.reset();  // only a real start can make a trial
    survey_as_needed();
    if (const Reason damage = damage_found_by_another(facts_)) return wait(damage);
    if (decide().is<OfferTicket, ListSnapshots>() && !facts_.restore_from.empty()) list_snapshots();
    const Step step = decide();
    return step.is<OfferTicket>() ? restore_instead(facts_, step.reason).value_or(step) : step;
  }

 private:
  void observe() override {
    const std::optional<Facts> early = std::exchange(is_first_round_, false) ? survey_during_preflight() : std::nullopt;
    const bool was_at_store = facts_.snapshots || !facts_.store_problem.empty();  // in the last round
    const Duration surveyed = clock_.now();
    host_.etcd_version();  // which finds bad arguments before a byte has changed
    if (!is_locked_) lock_volume();
    read_data();
    if (early && clock_.now() < surveyed + survey_lifetime && is_untouched(facts_.disk)) {
      facts_ = *early;
      facts_.version = host_.etcd_version();
      return;
    }
    // A pod that waits must answer: a refused connection would count as sure absence for a founder without a size.
    if (has_surveyed_ || !is_plain_restart(facts_)) network_.show_beacon(beacon_for(facts_, was_at_store));
    survey_as_needed();
  }

  Step decide() override {
    Step step = decide_start(facts_);
    if (!needs_metrics(facts_, step)) return step;
    ask_for_metrics(facts_, network_);
    return decide_start(facts_);
  }

  std::optional<Step> act(const Step& step) override {
    if (!std::exchange(has_acted_, true)) host_.log(Level::info, explain(facts_));
    log_.reset();
    if (step.is<Restart, Found, StartFounder, StartJoiner>()) return become_etcd(step);
    if (step.is<ListSnapshots>()) network_.show_beacon(beacon_for(facts_, true));  // the store may take minutes
    std::optional<Step> next;
    std::visit(Cases{[&](const SetAside&) { set_aside(step); }, [&](const TryEtcd& trial) { try_etcd(step, trial); },
                     [&](const OfferTicket& offer) { take_ticket(step, host_.make_ticket(offer)); },
                     [&](const AdoptTicket& ticket) { take_ticket(step, ticket); },
                     [&](const NoteSnapshot&) { note_snapshot(step); },
                     [&](const Recover& recovery) { recover(step, recovery); },
                     [&](const GiveUpRecovery&) { give_up_recovery(step); },
                     [&](const InstallStaged&) { install_staged(step); },
                     [&](const ListSnapshots&) { next = list_snapshots(); },
                     [&](const Restore& snapshot) { next = restore(snapshot); },
                     [&](const AddMember& add) { next = add_member(step, add); },
                     [&](const RemoveMember& old) { next = remove_member(step, old.member); },
                     [&](const auto&) { next = Job::act(step); }},
               step.action);
    return next;
  }

  // Asking etcd for its version takes longer than a survey, so an empty disk does both at once. Nothing is written.
  std::optional<Facts> survey_during_preflight() try {
    read_disk();
    if (!is_untouched(facts_.disk)) return std::nullopt;
    network_.show_beacon(beacon_for(facts_));
    survey_as_needed();
    return facts_;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // the round will meet the same, and tell
  }

  void lock_volume() try {
    volume_.lock();
    is_locked_ = true;
  } catch (const Failure& failure) {
    // Unless another process has the volume, none can run etcd here, so the port is ours to tell of the data.
    read_disk();
    const Beacon beacon = beacon_for(facts_);
    const bool tells = beacon.data && failure.cause != Cause::volume_in_use;
    tells ? network_.show_beacon(beacon) : network_.hide_beacon();
    throw;
  }

  void read_data() {
    read_disk();
    if (facts_.disk.request != Request::recover) facts_.memory.failed_recoveries = 0;
    if (!facts_.disk.has_data()) facts_.memory.trials.clear();
    if (may_be_damaged()) read_room_and_repairs();
    facts_.version = host_.etcd_version();
    if (!log_ && needs_log(facts_)) log_ = volume_.read_log(facts_.disk);
    if (log_ && facts_.disk.has_data()) facts_.disk.add_log(*log_);
  }

  void survey_as_needed() {
    has_surveyed_ = true;
    if (is_plain_restart(facts_)) return survey({Depth::lists, restart_deadline, heard_enough});
    if (needs_size(facts_)) learn_size();
    const bool peeks = facts_.in_kubernetes && clock_.now() < peek_until_;  // new pods may have no names yet
    if (facts_.disk.blank()) return survey({.enough = heard_enough, .peek_first = peeks});
    if (facts_.disk.request != Request::none || may_be_damaged()) return survey({});
    survey({Depth::leaders, restart_deadline, heard_enough});
  }

  bool may_be_damaged() const { return facts_.disk.garbled || has_died_in_trial(facts_); }

  void set_aside(const Step& step) {
    host_.check_settings();  // as a blank disk's start does
    facts_.memory.has_new_cluster = false;
    host_.log(Level::warning, why::data_is_set_aside(volume_.set_aside(), step.reason));
    if (std::get<SetAside>(step.action).is_damaged) note_repair(RepairKind::damaged_data, step);
  }

  void try_etcd(const Step& step, const TryEtcd& trial) {
    std::vector<Trial>& trials = facts_.memory.trials;
    if (trial.on_scratch) host_.check_settings();  // which names a bad argument or certificate
    // Reading the whole log is costly, so only the trial that decides is measured.
    const bool decides = !trial.on_scratch && !trials.empty();
    const LogEnd before = decides ? volume_.read_log(facts_.disk).end : LogEnd{};
    if (!make_way_for_etcd(step)) return;
    log(trials.empty() ? Level::info : Level::warning, step);
    Trial outcome{Trial::End::died, {}, /*blames_host=*/true};
    try {
      outcome = host_.try_etcd(trial, facts_.disk);
    } catch (const std::runtime_error& error) {  // a trial that cannot be run must not keep etcd from starting
      outcome.last_words = error.what();
    }
    volume_.mark_as_etcd(false);
    outcome.log_grew = decides && outcome.end == Trial::End::died && volume_.read_log(facts_.disk).end > before;
    trials.push_back(std::move(outcome));
  }

  void set_leftovers_aside() {
    if (facts_.disk.content == Content::leftovers)
      host_.log(Level::info, why::leftovers_are_set_aside(volume_.set_aside()));
  }

  void take_ticket(const Step& step, const Ticket& ticket) {
    volume_.store_ticket(ticket);
    log(facts_.sizing == Sizing::unset ? Level::warning : Level::info, step);
  }

  void note_snapshot(const Step& step) {
    volume_.note_snapshot(facts_.disk);
    log(Level::info, step);
  }

  void recover(const Step& step, const Recover& recovery) try {
    log(Level::warning, step);
    host_.stage_recovery(facts_.disk, recovery.predecessor);
  } catch (const std::runtime_error& error) {
    host_.log(Level::error,
              why::recovery_has_failed(++facts_.memory.failed_recoveries, recovery_attempts, error.what()));
  }

  void give_up_recovery(const Step& step) {
    host_.log(Level::error, step.reason);
    volume_.fail_recovery();
    facts_.memory.failed_recoveries = 0;
  }

  std::optional<Step> list_snapshots() {
    const auto list = [&] { facts_.snapshots = host_.list_snapshots(); };
    facts_.store_problem = clock_.now() < fetches_.due ? fetches_.problem : listings_.attempt(clock_, list);
    return decide();
  }

  std::optional<Step> restore(const Restore& restore) {
    bool is_sound = false;
    std::string& problem = facts_.store_problem;
    problem = listings_.attempt(clock_, [&] { host_.prepare_to_restore(restore.file); });
    if (problem.empty()) problem = fetches_.attempt(clock_, [&] { is_sound = host_.stage_restore(restore.file); });
    if (is_sound) {
      const bool is_newest = restore.file == facts_.snapshots->front();
      host_.log(is_newest ? Level::warning : Level::error,
                (is_newest ? why::restored : why::restored_older)(restore.location));
      return std::nullopt;
    }
    if (problem.empty()) {
      host_.log(Level::error, why::skipping_snapshot(restore.location));
      facts_.memory.damaged_snapshots.insert(restore.file);
    }
    return decide();
  }

  void install_staged(const Step& step) {
    volume_.install_staged();
    facts_.memory.has_new_cluster = true;
    log(Level::info, {step.action, why::new_cluster_is(volume_.read().cluster_id)});
  }

  // A member whose ticket cannot be stored would be removed and added for ever, and a voter may cost the quorum.
  std::optional<Step> add_member(const Step& step, const AddMember& add) {
    set_leftovers_aside();  // where `prune` can free their room
    if (const Reason shortage = volume_.make_room(add.room)) return wait(shortage);
    volume_.prepare_to_join();
    return call(step, [&] { volume_.store_ticket(network_.add_member(add)); });
  }

  std::optional<Step> remove_member(const Step& step, Id member) {
    const auto obstacle = Job::act(step);
    return obstacle ? obstacle : add_without_survey(facts_, member);
  }

  // Returns only if something stands in the way, or a request has come in meanwhile.
  std::optional<Step> become_etcd(const Step& step) {
    if (const Reason shortage = facts_.disk.blank() ? volume_.make_room(wal_file_size) : Reason{})
      return wait(shortage);
    if (!make_way_for_etcd(step)) return std::nullopt;
    const auto* joiner = std::get_if<StartJoiner>(&step.action);
    if (const Reason warning = joiner != nullptr ? upgrade_warning(facts_, *joiner) : Reason{})
      host_.log(Level::warning, warning);
    log(step.reason.is(why::not_damage) ? Level::error : Level::info, step);
    if (!step.is<Restart>() || std::get<Restart>(step.action).needs_promote) host_.start_promote();
    host_.exec_etcd(step.action);
    return std::nullopt;
  }

  // False if a request has come in meanwhile.
  bool make_way_for_etcd(const Step& step) {
    network_.hide_beacon();  // from here on the disk is no longer sure to be blank
    set_leftovers_aside();
    if (facts_.disk.has_data()) volume_.spend_ticket();
    volume_.mark_as_etcd(true);
    if (volume_.read().request != facts_.disk.request) {
      volume_.mark_as_etcd(false);
      return false;
    }
    note_start(member_started_by(facts_, step.action));
    return true;
  }

  // A member on a full volume must still start.
  void note_start(Id member) try {
    const Disk& disk = facts_.disk;
    if (const LastStart start = host_.start_as(member); start != disk.last_start) volume_.store_last_start(start);
    volume_.store_attempt(disk.has_data() && disk.database ? disk.database->applied : 0);
  } catch (const std::runtime_error& error) {
    host_.log(Level::warning, why::start_is_not_noted(error.what()));
  }

  Duration peek_until_ = clock_.now() + time_to_peek;
  std::optional<Log> log_;  // kept while we wait
  Backoff listings_{0ms, store_pause, store_pause}, fetches_{0ms, store_pause, longest_restore_pause};
  bool is_first_round_ = true, is_locked_ = false, has_surveyed_ = false, has_acted_ = false;
};

}  // namespace

Step run(World world, const Setup& setup) { return Run(world, setup).drive(); }

std::pair<Facts, Step> dry_run(World world, const Setup& setup) {
  Run job(world, setup);
  const Step step = job.preview();
  return {job.facts(), step};
}

}  // namespace entrypoint::jobs
