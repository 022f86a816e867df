// Names and addresses, IPv4 and IPv6, as text.
#pragma once

#include "core/peer.h"

namespace entrypoint {

// Asks DNS alone, not /etc/hosts or the search list. Blocks for as long as the resolver takes.
Lookup look_up(const std::string& name);

// Tells only `no_such_name`, but without the risk of look_up(): CoreDNS goes on denying a name for 30 s once somebody
// has asked for its address too early. Its cache is by record type, so this asks for a type that nobody has lately.
Lookup peek_at(const std::string& name);

// Of the interfaces that are up, but for link-local ones.
Texts own_addresses();

bool is_ip_address(const std::string& host);
bool is_loopback(const std::string& host);

}  // namespace entrypoint
