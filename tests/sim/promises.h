// The promises, checked against what is true in the model rather than against what a process has seen. Each function is
// called at every event that could break its promises, and throws Broken. See World::check().
#pragma once

#include "sim/world.h"

namespace sim {

constexpr Time time_to_notice = 2500;  // an election time-out, in which members still name a leader that is gone

// No survey can allow for a fault that strikes after it, or so shortly before it that etcd has not noticed.
// A defragmentation counts as one for as long as it lasts.
bool is_undisturbed(const World& world, Time survey_began);
// No answer was lost, and no name was stale.
bool hears_all(const World& world, const Survey& survey);
bool has_true_names(const World& world, const Survey& survey);
// Both; so it shows the world as it is, as far as its pod can reach. And nothing at all has changed since.
bool is_exact(const World& world, const Survey& survey);
bool is_still_exact(const World& world, const Survey& survey);
// Whether this pod has shown its beacon to that survey for certain.
bool waits_in_sight(const World& world, const Pod& from, const Survey& survey, const Pod& other);
// The leaders that an exact survey is sure to hear, other than those of one cluster.
int leaders_in_sight(const World& world, const Pod& pod, const Survey& survey, const History* besides = nullptr);
int linked_voters(const World& world, const Pod& from, Id without);
bool has_namesake(const World& world, const Pod& pod);
bool is_listed_at_an_old_address(const Volume& volume);

// promises.cpp: each decision as it is made, which it hands on to the files below.
void check_decision(World& world, Pod& pod, Command command);

// promise_one_cluster.cpp. The first makes a blank disk a member's.
void give_data(World& world, Pod& pod, History& cluster, Id member);
void check_founding_ticket(World& world, const Pod& pod, const entrypoint::Ticket& ticket);
void check_founding(World& world, const Pod& pod);
void check_no_data_is_passed(World& world, const Pod& pod, const Process& process);
void check_recovery_verdict(World& world, const Pod& pod, const Process& process);
void check_recovery(World& world, const Pod& pod);
void check_request(World& world, Pod& pod, Command command, entrypoint::Request request);

// promise_no_loss.cpp: no member forgets, and no data is put out of use unasked.
void check_blank_start(World& world, const Pod& pod);
void check_start_on_data(World& world, Pod& pod);
void check_set_aside(World& world, Pod& pod);
void check_prune(World& world, const Pod& pod);

// promise_quorum.cpp: no step costs the quorum, or a sound member its place. A call is checked as it is sent, whether
// or not etcd would refuse it, and again as it commits.
void check_call(World& world, Pod& pod, Command command, Change change, Id member, Host contact);
void check_change(World& world, const Call& call);
void check_stop(World& world, const Pod& pod);
void check_rejoin(World& world, const Pod& pod, const Process& process,
                  const char* promise = "`rejoin` needs a cluster that has a quorum without this member");
void check_turn(World& world, const Pod& pod);

// promise_repair.cpp: a repair is made only where it is due, and then it is made.
// Whether this step gives a member's data up, as damaged or as diverged.
bool is_replacement(const Step& step);
void check_replacement_of_damage(World& world, Pod& pod);
void check_replacement_of_divergence(World& world, Pod& pod, const History& cluster, Id member);
void check_record(World& world, const Pod& pod, const Process& process);
void check_fresh_copy(World& world, Pod& pod);
void check_defragmentation(World& world, const Pod& pod, Command command, const Pod& target);
void check_compaction(World& world, const Pod& pod, Command command, const History& cluster);
void check_clearing(World& world, const Pod& pod, Command command, const History& cluster,
                    const entrypoint::RaisedAlarms& alarms);
// Once all pods serve and have come to rest. False if it has set something going, so that they must rest again.
bool judge_repairs(World& world);

// promise_probes.cpp: each has just said yes in this pod.
void check_ready(World& world, const Pod& pod);
void check_healthy(World& world, const Pod& pod);
void check_snapshot_source(World& world, const Pod& pod, Host source);

}  // namespace sim
