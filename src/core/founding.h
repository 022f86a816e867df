// Why a blank pod does not found a second cluster: it founds one only on proof that there is none.
//
// Silence proves nothing, and nor does a refused connection or a missing name: a member with data may be restarting or
// cut off. The only proof that a member has no data is its own word, its beacon. But beacons are heard one after the
// other, and data could move from one pod to the next in between. So the proof takes two rounds:
//
// 1. The first member sees an empty disk's beacon from every wanted member. It offers a ticket that lists the nonces of
//    those beacons, so the ticket is for those very processes, and not for one that starts later.
// 2. Each of them stores the ticket, and shows it in its beacon. Once all do, the first member founds the cluster.
//
// A process that gets data never shows an empty disk's beacon again. So each of them was blank from before the ticket
// was made until after it, and there was a moment when no wanted member had data.
//
// There are two exceptions, each the operator's choice: settings without a size, and `recover --empty`.
#pragma once

#include "core/facts.h"

namespace entrypoint {

// What this pod and those that wait around it hold. Any of it is evidence against a founding.
Reasons data_in_sight(const Facts& facts);

// The next step of a blank, wanted member that sees no cluster.
Step decide_founding(const Facts& facts);

// What `etcd.restore.snapshot` makes of a founding on these grounds. Nothing if the cluster is to start empty.
std::optional<Step> restore_instead(const Facts& facts, const Reason& grounds);

}  // namespace entrypoint
