// Keeps an etcd from starting on data, or in a cluster, that its release cannot safely take over.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// Every cluster reports 3.0 until all its founders have answered.
constexpr bool is_decided(Version cluster_version) { return cluster_version.minor > 0; }

// Whether our etcd is of another minor version than the one that last ran on this data.
bool changes_version(const Facts& facts);
// For a member with data; `cluster` is null if it does not answer. Nothing if etcd may start, and otherwise a wait or
// the step that prepares the WAL. That may need Disk::log.
std::optional<Step> check_upgrade(const Facts& facts, const Cluster* cluster);
bool upgrade_needs_log(const Facts& facts);

// The newer of the cluster's version and the one that this disk has stored. Unknown if neither is decided.
Version version_of_data(const Facts& facts, const Cluster* cluster);

// For a blank member: why the cluster would turn its etcd away, if it would.
Reason too_old_to_join(const Facts& facts, const Cluster& cluster);
// Before it is added: nothing, a wait, or the step that prepares the cluster's log.
std::optional<Step> check_joiners_version(const Facts& facts, const Cluster& cluster);
// No reason unless it starts as a learner whose promotion some member's release would record wrongly.
Reason upgrade_warning(const Facts& facts, const StartJoiner& start);

// No reason unless a snapshot is too new for our etcd.
Reason objection_to_restore(Version ours, const Database& snapshot, bool skips_check);
// What to do about members of different minor versions, if there are any.
Reason next_step_of_upgrade(const Cluster& cluster);

}  // namespace entrypoint
