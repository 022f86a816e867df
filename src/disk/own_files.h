// Our ticket and the record of the last start, as they are stored (docs/formats.md).
#pragma once

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

// Gives a founding ticket the member IDs and the cluster ID that etcd will derive from its token and peer URLs.
Ticket with_founding_ids(Ticket ticket);

// One line of ASCII.
std::string encode_ticket(const Ticket& ticket);
std::optional<Ticket> parse_ticket(std::string_view text);

std::string encode_last_start(const LastStart& start);
std::optional<LastStart> parse_last_start(std::string_view text);

// For LastStart::binary. Throws if there is no such file.
std::string fingerprint_of(const Path& binary);

}  // namespace entrypoint
