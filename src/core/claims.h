// Keeps two pods from starting a cluster of their own at once, by `recover` or by `recover --empty`.
//
// A pod shows its claim in its beacon before it surveys, and until its etcd starts. It goes on only after a survey that
// shows no other claim, so of two that reach each other the later one sees the earlier. Where both see each other, the
// one whose name sorts last gives up, and the other waits for that.
#pragma once

#include "core/facts.h"

namespace entrypoint {

// What `run` shows on the peer port for this disk. A founder that goes to the snapshot store claims meanwhile.
Beacon beacon_for(const Facts& facts, bool is_restoring = false);

// Another process that shows a claim: the one whose name sorts first. Null if there is none.
const Beacon* other_claim(const Facts& facts);

// Nothing if no other pod has a claim. Otherwise a wait, or the drop of our request.
std::optional<Step> give_way_to_other_claim(const Facts& facts);

}  // namespace entrypoint
