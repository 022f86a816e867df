// Reasons that several decisions give, put together from the facts.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

Reason explain(const Disk& disk);
Reason explain(const Peer& peer);
Reason explain(const Facts& facts);  // the disk, and the clusters around it

// The first alone, if there is no second.
inline Reason both(Reason first, Reason second) { return second ? why::both(first, second) : first; }

// The name of its kind, or of the first reason that it joins to another.
std::string name_of(const Reason& reason);

// How `remove` is told of this member.
ToRemove handle_of(const Cluster& cluster, const MemberEntry& entry);
// What `pattern` makes of a voter that is seen to have the cluster's data: this member if it can be.
Reason advise_recovery(const Facts& facts, const Cluster& cluster, const Why<OnMember, Reason>& pattern);

// With the way out. An election that is under way is called that.
Reason no_quorum(const Facts& facts, const Cluster& cluster);
Reason unreachable_voter(const Cluster& cluster, const MemberEntry& entry);
Reason why_no_status(const Facts& facts, const Cluster& cluster, const MemberEntry& entry);
Reason nobody_answers(const Facts& facts);

}  // namespace entrypoint
