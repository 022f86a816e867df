// Tickets as they are stored and shown (docs/decisions.md has the format), and the beacon's reply that shows them.
#pragma once

#include "core/facts.h"
#include "net/http.h"

namespace entrypoint {

// Gives a founding ticket the member IDs and the cluster ID that etcd will derive from its token and peer URLs.
Ticket with_founding_ids(Ticket ticket);

// One line of ASCII.
std::string encode_ticket(const Ticket& ticket);
std::optional<Ticket> parse_ticket(std::string_view text);

// Status 503 without a body or any header of etcd's: other replies can make a whole cluster exit.
std::string unavailable_reply(const std::string& headers = "");
std::string encode_beacon(const Beacon& beacon);
std::optional<Beacon> parse_beacon(const HttpReply& reply);

}  // namespace entrypoint
