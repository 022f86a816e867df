// Tickets as they are stored and shown (docs/formats.md has the format).
#pragma once

#include "core/facts.h"

namespace entrypoint {

// Gives a founding ticket the member IDs and the cluster ID that etcd will derive from its token and peer URLs.
Ticket with_founding_ids(Ticket ticket);

// One line of ASCII.
std::string encode_ticket(const Ticket& ticket);
std::optional<Ticket> parse_ticket(std::string_view text);

}  // namespace entrypoint
