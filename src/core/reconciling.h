// Brings the member list to what is wanted, where `leave` or `promote` could not.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// How long a size from the settings may lag behind a scale-up. The kubelet takes up to two minutes for a ConfigMap.
constexpr Duration settings_lag = std::chrono::minutes(3);

enum class SizeFrom {
  statefulset,  // read after the member list, so it is at least as new as every seat
  settings,     // may be stale; the stopwatches must start anew whenever it changes
};

// Whether a seat is a pod's of this StatefulSet, at or past a known, non-zero size.
bool is_unwanted(const Facts& facts, const Seat& seat);

// Whether a look of Depth::own_health shows that decide_reconcile() would have nothing to do or to say.
bool is_calm(const Facts& facts);

// Whether our own member is the leader.
bool we_lead(const Facts& facts);

// On the leader: remove a seat that is unwanted or has never started, dead ones first, or else promote a learner.
// Touches no seat of another Service. Refuses beside a second cluster. On any member, drops a needless `recover`.
Step decide_reconcile(const Facts& facts, SizeFrom size_from);

}  // namespace entrypoint
