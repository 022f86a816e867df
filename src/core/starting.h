// How a pod starts. Begin reading here: decide_start() is the root of every decision of `run`.
//
// A disk with data restarts as the member that it is, unless etcd dies on it (damage.h). A blank disk joins the cluster
// that answers (joining.h), and founds one only on proof that none exists (founding.h).
#pragma once

#include "core/facts.h"

namespace entrypoint {

// The next step of `run`. The first rule that matches wins.
Step decide_start(const Facts& facts);

// What that needs to know. For a plain restart, the member lists are all that it needs of the peers.
bool is_plain_restart(const Facts& facts);
bool needs_log(const Facts& facts);
bool needs_size(const Facts& facts);
// Whether the members' Metrics could change this step, which is then decided again.
bool needs_metrics(const Facts& facts, const Step& step);

// Takes a member that was just removed out of the facts, and returns the next step if that is to add a learner.
// That step costs nothing if the facts are stale, so it needs no new survey.
std::optional<Step> add_without_survey(Facts& facts, Id removed);

// Whether a survey may end here, and take the peers that have yet to answer as silent.
// Any peer may be silent in any survey, so this saves time and has no bearing on safety.
bool heard_enough(const Facts& facts);

// The ID under which an action starts etcd.
Id member_started_by(const Facts& facts, const Action& start);

}  // namespace entrypoint
