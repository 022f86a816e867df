// Which of etcd's flags a user may not give, and why. No I/O.
#pragma once

#include "config/identity.h"

namespace entrypoint {

// Whether the flag decides who this member is, which cluster it belongs to, or whether etcd runs at all.
bool is_ours_to_decide(std::string_view flag);

// Why etcd, given this value, would shut out the calls that heal a cluster, and what to do instead. Empty if it
// would not. `advertises_elsewhere`: the user also gives advertise-client-urls, and so says where to call.
std::string why_it_shuts_us_out(std::string_view flag, const std::string& value, const Settings& settings,
                                const Identity& self, bool advertises_elsewhere);

}  // namespace entrypoint
