// Parses what etcd answers, from 3.1 to 3.7. Anything garbled gives nothing, never a guess or an exception.
#pragma once

#include "core/peer.h"
#include "net/http.h"

namespace entrypoint {

std::optional<Id> parse_hex_id(std::string_view text);
// "3.5.30", with any suffix.
std::optional<Version> parse_version(std::string_view text);

std::optional<Versions> parse_versions(std::string_view body);

// The peer port's /members. The `null` of a joiner that has not synced gives an empty list.
std::optional<MemberEntries> parse_peer_list(std::string_view body);

// The reply to a list or an add, of v2 or v3. v2 has the cluster ID in an HTTP header instead.
std::optional<MemberList> parse_member_list(std::string_view body);
std::optional<MemberList> parse_added_member(std::string_view body);

std::optional<Status> parse_status(std::string_view body);

// Of this member alone, since an address may pass to another. `revision` is what was asked for.
std::optional<Hash> parse_hash(std::string_view body, Id member, std::uint64_t revision);

// metrics.cpp
Metrics parse_metrics(std::string_view body);

std::optional<RaisedAlarms> parse_alarms(std::string_view body);

// Empty if /health says "true", else its reason.
std::string health_problem(std::string_view body);

std::optional<std::string> parse_token(std::string_view body);

// The text of a refusal in any of etcd's shapes, as one short line.
std::string parse_error(long status, std::string_view body);

// A beacon (docs/formats.md) is status 503 with no body and no header of etcd's. Other replies can make a cluster exit.
std::string encode_beacon(const Beacon& beacon);
std::optional<Beacon> parse_beacon(const HttpReply& reply);

}  // namespace entrypoint
