// The reply of a pod that waits, on its peer port (docs/formats.md has the format).
#pragma once

#include "net/http.h"

namespace entrypoint {

// Status 503 without a body or any header of etcd's: other replies can make a whole cluster exit.
std::string encode_beacon(const Beacon& beacon);
std::optional<Beacon> parse_beacon(const HttpReply& reply);

}  // namespace entrypoint
