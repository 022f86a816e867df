// Facts and steps in an operator's words.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// "etcd-1 does not resolve"
std::string describe(const Peer& peer);

// One line: the disk, and the clusters around it.
std::string describe(const Facts& facts);

// With the way out.
std::string no_quorum(const Cluster& cluster);

// With Sizing::unanswered, and the cause.
std::string unknown_size(const Facts& facts);

// "remove seat 8e9e05c52164694d"
std::string describe(const Step& step);

// Empty unless this step starts a learner whose promotion some member's release would record wrongly.
std::string upgrade_warning(const Facts& facts, const Step& step);

}  // namespace entrypoint
