// SIM_SEEDS=FIRST-LAST or SIM_SEEDS=SEED chooses the schedules, and SIM_KEEP_GOING=1 goes on past a failure.

#include <fmt/core.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <map>
#include <mutex>
#include <thread>

#include "core/step.h"
#include "sim/schedule.h"

namespace {

using Seed = std::uint64_t;
using Counts = std::map<std::string, std::uint64_t>;

std::pair<Seed, Seed> chosen_seeds() {
  const char* text = std::getenv("SIM_SEEDS");
  const std::string seeds = text == nullptr ? "1-15000" : text;
  return {std::stoull(seeds), std::stoull(seeds.substr(seeds.find('-') + 1))};
}

std::string trace_of(Seed seed) {
  sim::Tally tally;
  std::string trace;
  sim::run_schedule(seed, tally, &trace);
  return trace;
}

// Runs a range of seeds on every core, or on $SIM_THREADS.
class Campaign {
 public:
  Campaign(Seed first, Seed last) : last_(last), next_(first) {
    const char* wanted = std::getenv("SIM_THREADS");
    std::vector<std::jthread> workers(wanted == nullptr ? std::max(1U, std::thread::hardware_concurrency())
                                                        : std::stoul(wanted));
    for (std::jthread& worker : workers) worker = std::jthread([this] { work(); });
  }

  std::array<Counts, sim::kinds_of_count> counts;
  std::map<Seed, std::string> failures;

 private:
  void work() {
    const bool keep_going = std::getenv("SIM_KEEP_GOING") != nullptr;
    sim::Tally tally;
    for (Seed seed = next_++; seed <= last_; seed = next_++) {
      ++tally[sim::event]["schedules"];
      std::string broken = sim::run_schedule(seed, tally);
      if (broken.empty()) continue;
      const std::scoped_lock lock(mutex_);
      fmt::print(stderr, "seed {} breaks: {}\n", seed, broken);
      failures[seed] = std::move(broken);
      if (!keep_going) next_ = last_ + 1;
    }
    const std::scoped_lock lock(mutex_);
    for (std::size_t kind = 0; kind < tally.size(); ++kind) {
      for (const auto& [name, count] : tally[kind]) counts[kind][name] += count;
    }
  }

  Seed last_;
  std::atomic<Seed> next_;
  std::mutex mutex_;
};

void print_report(std::array<Counts, sim::kinds_of_count>& counts) {
  fmt::print("\n{:>10} event\n", "times");
  for (const auto& [name, count] : counts[sim::event]) fmt::print("{:>10} {}\n", count, name);

  fmt::print("\n{:>10} {:>10} check\n", "judged", "skipped");
  for (const auto& [name, count] : counts[sim::skipped]) counts[sim::judged][name] += 0;
  for (const auto& [name, count] : counts[sim::judged])
    fmt::print("{:>10} {:>10} {}\n", count, counts[sim::skipped][name], name);

  fmt::print("\n{:>10} {:>10} call through the seam\n", "crashes", "errors");
  for (const auto& [name, count] : counts[sim::called])
    fmt::print("{:>10} {:>10} {}\n", counts[sim::crashed_in][name], counts[sim::failed_in][name], name);

  fmt::print("\n{:>10} reason\n", "given");
  for (const auto* kind = entrypoint::ReasonKind::last; kind != nullptr; kind = kind->previous)
    counts[sim::rule][kind->name] += 0;
  for (const auto& [name, count] : counts[sim::rule]) fmt::print("{:>10} {}\n", count, name);
}

}  // namespace

TEST_CASE("schedules keep the promises", "[promises]") {
  const auto [first, last] = chosen_seeds();
  Campaign campaign(first, last);
  auto& counts = campaign.counts;
  print_report(counts);
  if (!campaign.failures.empty()) {
    const auto& [seed, broken] = *campaign.failures.begin();
    fmt::print("{}", trace_of(seed));
    FAIL("seed " << seed << " breaks: " << broken << "\nreplay it with: SIM_SEEDS=" << seed << " sim-tests [trace]");
  }

  // A simulation that no longer gets somewhere proves nothing about it.
  if (last - first < 10'000) return;
  for (const auto& [check, count] : counts[sim::judged]) {
    INFO("the check: " << check);
    CHECK(count > 0);
  }
  for (const auto& [call, count] : counts[sim::called]) {
    INFO("a crash in " << call);
    CHECK(counts[sim::crashed_in][call] > 0);
  }
  for (const char* rule : {"all_hold_the_ticket",
                           "nobody_has_answered",
                           "founding_was_requested",
                           "disk_has_the_ticket",
                           "second_of_two",
                           "old_member_has_no_data",
                           "cluster_removed_us",
                           "copy_is_spare",
                           "cluster_has_a_successor",
                           "quorum_is_lost",
                           "wal_is_lost",
                           "sole_survivor",
                           "other_claim_goes_first",
                           "turn_is_taken",
                           "leader_is_to_go",
                           "listed_elsewhere",
                           "never_started",
                           "restored",
                           "old_entry_in_log",
                           "log_is_too_short",
                           "auth_is_enabled",
                           "is_damaged",
                           "etcd_was_killed",
                           "etcd_blames_host",
                           "etcd_dies_anywhere",
                           "etcd_dies_later",
                           "etcd_is_of_another_version",
                           "volume_is_too_full",
                           "was_replaced_lately",
                           "only_database_is_sound",
                           "has_diverged",
                           "no_majority_agrees",
                           "all_agree",
                           "only_history_is_in_the_way",
                           "live_keys_fill_quota",
                           "alarm_has_outlived",
                           "replay_may_pass_quota"}) {
    INFO("the rule: " << rule);
    CHECK(counts[sim::rule][rule] > 0);
  }
  for (const char* event :
       {"etcd: a call commits after its caller has given up", "end: whole", "end: whole, by the way out",
        "fault: copied volume", "fault: swapped volumes", "fault: `status` of misplaced members",
        "fault: every WAL lost", "fault: one waits with data", "fault: every address changed", "fault: namesake",
        "misplaced: a volume of format 1", "misplaced: from 1 to 3 on copies", "race: two requests to recover",
        "operator: `recover` goes through without --yes", "trial: etcd serves", "dies: when the leader calls",
        "dies: in its corruption check"}) {
    INFO(event);
    CHECK(counts[sim::event][event] > 0);
  }
}

TEST_CASE("a seed replays exactly, with or without a trace") {
  for (Seed seed = 1; seed <= 100; ++seed) {
    sim::Tally quiet;
    sim::Tally traced;
    std::string trace;
    REQUIRE(sim::run_schedule(seed, quiet) == sim::run_schedule(seed, traced, &trace));
    REQUIRE((quiet == traced));
    REQUIRE(trace == trace_of(seed));
    REQUIRE(trace != trace_of(seed + 1));
  }
}

TEST_CASE("print the trace of a seed", "[.trace]") {
  const std::string trace = trace_of(chosen_seeds().first);
  fmt::print("{}", trace);
  CHECK_FALSE(trace.find("BROKEN") != std::string::npos);
}
