// Everything that one schedule is made of. The other files each move one part of it; schedule.h runs them.
#pragma once

#include <fmt/core.h>

#include <array>
#include <list>

#include "core/step.h"
#include "core/stopwatches.h"
#include "sim/history.h"
#include "sim/schedule.h"

namespace sim {

using entrypoint::Action;
using entrypoint::Content;
using entrypoint::Step;

// `snap/db`, which may outlive its WAL.
struct Database {
  History* cluster = nullptr;
  int applied = -1;
  Version version;  // the cluster's
};

struct Volume {
  entrypoint::Disk disk;       // without what read_disk() derives from the rest
  History* cluster = nullptr;  // with data, even if unreadable
  Id member = 0;
  int stored = -1;             // the last entry of the cluster's log that is on this disk
  int committed = -1;          // the last that it knows to be committed
  bool asked_by_hand = false;  // who left the disk's request
  Database database;
  std::vector<Database> set_aside;

  // What only the checks know.
  int owner = nowhere;  // the ordinal of the pod that the data was given to
  bool is_copy = false;
  bool had_record = false;                    // of its last start, when it was misplaced
  std::array<bool, ordinals> rivals_heard{};  // the pods that showed the same cluster's data to `recover`
};

struct Etcd {
  enum class Stage { off, starting, opening_wal, up };
  Stage stage = Stage::off;
  Step start;  // what it was started with
  Time up_since = 0;

  // From Stage::opening_wal on.
  History* cluster = nullptr;
  Id id = 0;
  const Roster* view = nullptr;  // the list that it shows and judges by
  int applied = -1;
  bool misled = false;  // it took its ID from a list that the survey before its start did not show
  bool replaying = false;
  bool published = false;  // its client port answers
  Id leader = 0;           // as it believes
  std::uint64_t term = 0;
  Time election = never;  // when it gives up on a leader that it cannot hear

  bool up() const { return stage == Stage::up; }
};

// The product's commands. Each may run once in a pod.
enum Command { run, promote, leave, reconcile, by_hand, commands };

// What the operator may type.
enum class Order { remove, rejoin, recover, recover_yes, recover_empty, recover_empty_yes };

// One look at the peers, whose answers may come at different times.
struct Look {
  struct Question {
    Host host = 0;
    int address = nowhere;
    bool list_is_out = true;
    bool status_is_out = false;
    const Roster* lender = nullptr;  // whose list it gave
    History* cluster = nullptr;
  };
  std::vector<Question> questions;  // one for each of the facts' peers
  std::array<bool, hosts> asked{};
  const Roster* on_disk = nullptr;  // whose list the facts' database has
  Time began = 0;
  bool slow = false;
  bool lossy = false;  // an answer was dropped or not waited for
  bool with_leaders = true;
};

struct Process {
  enum class Stage { off, sleeping, looking, acting, calling, answered };
  Stage stage = Stage::off;
  Time started = 0;
  Time deadline = never;
  Time watching_since = 0;  // the end of the first in an unbroken row of surveys that showed a leader
  entrypoint::Facts facts;
  entrypoint::Stopwatches stopwatches;
  Look look;
  Step step;
  std::string obstacle;          // what it would log as the reason for waiting
  bool has_new_cluster = false;  // `run` has put one in place, and claims until the exec
  std::size_t unhealthy_refusals = 0;

  // With Command::by_hand.
  Order order = Order::remove;
  Time typed_at = 0;
  int target = 0;  // the ordinal to remove
  Id target_id = 0;
  bool had_turn = false;
  History* turn_in = nullptr;  // where it holds the lease
  Time turn_until = 0;
};

struct Pod {
  int ordinal = 0;
  int address = nowhere;  // while it exists
  Volume volume;          // outlives it
  Version version;        // of its image
  Time created = 0;
  Time settings_lag = 0;  // of its ConfigMap
  std::array<Process, commands> processes;
  std::optional<entrypoint::Beacon> beacon;
  Time beacon_since = 0;
  Etcd etcd;
  bool terminating = false;
  int exits = 0;               // of etcd by itself, since the faults ended
  bool could_be_told = false;  // of its removal, at the last such exit
  Time stopped = -never;       // last, after `leave`

  // Faults.
  Time pending_until = 0;
  Time frozen_until = 0;
  Time lagging_until = 0;
  Time cut_off_until = 0;  // those that are cut off still reach each other
  Time linked_since = 0;
  bool sends_bare_503 = false;  // in place of a beacon beside an unreadable WAL, as the first release does
  bool restarts = false;        // a twin whose kubelet lives

  bool exists() const { return address != nowhere; }
  const entrypoint::Member& member() const { return member_at(ordinal); }
};

// One pod for each ordinal, and a twin: a pod that was deleted by force, and runs on under its successor's name.
constexpr int twin = ordinals;
constexpr int most_pods = twin + 1;

// A membership call, from its sending until it is committed or lost. It may outlive its caller.
struct Call {
  Action action = Action::wait;
  Id member = 0;
  int ordinal = 0;  // of the caller
  int contact = nowhere;
  Process* caller = nullptr;  // until that stops waiting
  Time* callers_timer = nullptr;
  Time look_began = 0;
  Time due = 0;
  History* accepted_by = nullptr;
  bool proposed = false;
  std::uint64_t term = 0;  // in which it was proposed
};

struct DnsRecord {
  int address = nowhere;
  int stale = nowhere;  // what some caches still say
  Time stale_until = 0;
};

// What holds an address that none of our pods has.
enum class Stranger { nobody, refuses, beacon, etcd };

// What does not change during a schedule.
struct Setting {
  enum class Sizing { statefulset, replicas, members, unset };
  Sizing sizing = Sizing::statefulset;
  bool endpoint = false;  // the settings name the outsider as an endpoint
  bool reconcile = false;
  bool automatic_recovery = false;
  bool restore = false;
  Version first_image;
  bool rough_network = false;  // answers and calls are late or lost
  bool stale_dns = false;
};

// A promise that did not hold.
struct Broken {
  std::string what;
};

// A stated limit was met, past which the model says nothing.
struct Beyond {};

struct World {
  World(std::uint64_t seed, Tally& tally, std::string* trace);

  Random random;
  Time now = 0;
  Setting setting;
  Version image;
  int size = 0;
  std::vector<std::pair<Time, int>> sizes;  // each since when

  std::array<Pod, most_pods> pods;
  std::deque<History> clusters;
  std::deque<Roster> rosters;
  std::list<Call> calls;
  std::array<DnsRecord, ordinals> dns;
  std::array<Stranger, addresses> strangers{};
  Time dns_down_until = 0;
  Time api_down_until = 0;

  bool calm = false;    // the faults have ended
  bool harmed = false;  // one has cost a disk or a member, which the pods alone may be unable to make good
  int harms = 0;        // how many faults did so
  int ways_out_taken = 0;
  const History* first_harmed = nullptr;  // if it was whole, and the fault has a known cure
  int ways_out_needed = 0;                // at most, for that
  Time disturbed = -60 * second;          // when the last one struck
  Time requested = -60 * second;          // when a command last stopped an etcd for its request
  Time changed = 0;                       // when anything last changed that a survey could see

  // When each actor moves next. A pod has one for each command, then its etcd and its kubelet.
  enum Actor { etcd = commands, kubelet, actors };
  std::array<Time, most_pods * actors> timers;
  std::vector<Time> alarms;  // when faults wear off
  Time& timer(const Pod& pod, int actor) { return timers[(&pod - pods.data()) * actors + actor]; }

  // Has every etcd and every waiting process look again soon. That stands in for their polling.
  void stir();
  // The end of a fault that lasts up to this long.
  Time for_up_to(Time longest);

  bool rough(int one_in) { return setting.rough_network && !calm && random.one_in(one_in); }
  bool wants(const Pod& pod) const { return pod.ordinal < size && &pod != &pods[twin]; }
  int size_at(Time time) const;
  Id new_id() { return ++ids_; }
  const Roster& keep(Roster roster) { return rosters.emplace_back(std::move(roster)); }
  void count(const char* what) { ++tally_[what]; }

  bool tracing() const { return trace_ != nullptr; }
  template <typename... Values>
  void note(const Pod* pod, fmt::format_string<Values...> format, Values&&... values) {
    if (tracing()) write_note(pod, fmt::format(format, std::forward<Values>(values)...));
  }

 private:
  void write_note(const Pod* pod, const std::string& text);

  Id ids_ = 0xa0;
  Tally& tally_;
  std::string* trace_;
};

}  // namespace sim
