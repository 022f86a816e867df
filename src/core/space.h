// Keeps the databases under their quota: defragmentation, compaction, and the NOSPACE alarm.
//
// A member answers no client while it is defragmented. So members go one at a time and only while all voters serve, and
// the leader goes last, after it has handed over.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// The voters that are worth defragmenting, in their order. Empty unless all voters serve. Every `reconcile` comes to
// the same order, and defragments only its own member, whose volume it knows.
std::vector<Id> defrag_queue(const Facts& facts, const Cluster& cluster);
bool is_near_quota(const Peer& peer);

// `reconcile`, for a member that runs in this cluster, which has a leader. Nothing while there is nothing to do or to
// say. Refuses if live keys fill the quota.
std::optional<Step> check_space(const Facts& facts, const Cluster& cluster);

// `promote`: a recovery, a restore or a rejoin keeps the alarm of a member that is gone. etcd raises one that is due.
std::optional<Step> clear_outlived_alarms(const Facts& facts);

// How far `defrag` has got.
struct DefragProgress {
  bool compacts = false;
  std::uint64_t revision = 0;          // of its compaction
  std::set<std::string> compacted;     // the client URLs of those that have finished it
  std::map<Id, std::uint64_t> done;    // each with its size before
  std::optional<RaisedAlarms> alarms;  // asked for once all are done
};
// `defrag`: every voter, whether it is worth it or not. Refuses if the alarm must stay.
Step decide_defrag(const Facts& facts, const DefragProgress& progress);
bool all_voters_serve(const Cluster& cluster);

}  // namespace entrypoint
