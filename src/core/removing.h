// What an operator asks for: `remove`, `rejoin` and `prune`.
//
// Two commands that survey at once would each count on the voter that the other takes away. So each first takes the
// turn, which is a lease of a fixed ID in etcd and ends by itself, and then surveys again.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// The next step towards a cluster without the member of this name, pod name, host or hex ID.
// `target` starts as zero and keeps the member's ID, so that a pod that joins again meanwhile is not removed again.
// A name that is not listed is Done if it could have been, and otherwise refused.
Step decide_remove(const Facts& facts, const std::string& name, Id& target);

// Takes the turn before this step, unless no other command can be counting on the member that it takes away.
Step in_turn(const Facts& facts, Id member, Step step);

// No reason if a cluster answers that has a leader, and a quorum without this member: then its data can be spared.
Reason objection_to_rejoin(const Facts& facts);
Step decide_rejoin(const Facts& facts);
// No reason if this member may give its data up unasked, as far as its settings and its volume are concerned.
Reason objection_to_replace(const Facts& facts, const Cluster& cluster);
// The bytes that this member will need free once its data is set aside.
std::uint64_t room_to_rejoin(const Facts& facts);

// Done if what is set aside may be deleted, on a volume with so many bytes free.
Step decide_prune(const Facts& facts, std::uint64_t room);

}  // namespace entrypoint
