// What an operator asks for: `remove` and `rejoin`.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// The cluster that a command is about: this disk's if it answers, else the first.
const Cluster* cluster_at_hand(const Facts& facts, const std::vector<Cluster>& clusters);

// Why there is none: "no cluster answers: etcd-0 refuses connections, …"
std::string nobody_answers(const Facts& facts);

// The next step towards a cluster without the member of this name, pod name, host or hex ID.
// `target` starts as zero and keeps the seat's ID, so that a member that returns meanwhile is not removed again.
// A name without a seat is `done` if it could have had one, and otherwise refused.
Step decide_remove(const Facts& facts, const std::string& name, Id& target);

// `set_aside` if a cluster answers that has a leader, and a quorum without this member.
Step decide_rejoin(const Facts& facts);

}  // namespace entrypoint
