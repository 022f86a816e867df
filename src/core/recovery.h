// When a member may start the cluster anew from its own data, after the quorum is lost for good.
//
// The new cluster lacks every write that never reached this member, and the old one may yet come back. So a recovery
// takes proof that no other voter has more, or else the operator's word; and it is checked twice: by `recover`, which
// leaves a request on the volume, and by `run`, which may find that request much later.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// Whether the peer is an etcd of our disk's cluster. Without a WAL to name that, any cluster that concerns us counts.
bool runs_our_data(const Facts& facts, const Peer& peer);
// For Disk::survivors: the other members that answer with data.
Texts survivors_in(const Facts& facts);

// `recover`: never beside a leader, on a learner or past a longer log. Going past what is unknown needs `--yes`.
Step decide_recovery(const Facts& facts, bool operators_word);
// `recover --empty`: only on a blank disk, only if no etcd answers, and beside data only on the operator's word.
Step decide_empty_recovery(const Facts& facts, bool operators_word);
// The next step of `run` with a request to recover. It ends in Recover on at most one of those that reach each other.
Step decide_requested_recovery(const Facts& facts, const Clusters& clusters);

// Whether our running etcd is a voter without a leader, and every other voter and wanted member proves itself blank.
// Two members cannot both find this, since each would have to see the other's beacon.
bool is_sole_survivor(const Facts& facts);
// `recovery.automatic`: a sole survivor, for longer than a founder or a joiner stays blank once it is a voter.
bool may_recover_unasked(const Facts& facts);

}  // namespace entrypoint
