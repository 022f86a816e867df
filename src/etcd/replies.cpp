#include "etcd/replies.h"

#include <fmt/format.h>

#include <cstdio>

#include "etcd/json.h"
#include "os/text.h"

namespace entrypoint {
namespace {

using nlohmann::json;

void require(bool condition) {
  if (!condition) throw std::runtime_error("garbled");
}

Texts urls_at(const json& member, const char* key) {
  if (member.value(key, json()).is_null()) return {};
  Texts urls = member.at(key);
  for (const std::string& url : urls) {
    // They go into requests, and into etcd's comma-separated --initial-cluster.
    require(url.find("://") != std::string::npos && url.find_first_of(", @") == std::string::npos &&
            printable(url) == url);
  }
  return urls;
}

// v3 has a decimal "ID"; "id" is hex in v2, and a bare number on the peer port.
MemberEntry entry_of(const json& member) {
  const bool v2 = member.contains("id") && member.at("id").is_string();
  MemberEntry entry{.id = v2 ? parse_hex_id(member.at("id").get<std::string>()).value()
                             : number_at(member, member.contains("id") ? "id" : "ID"),
                    .name = printable(member.value("name", "")),
                    .peer_urls = urls_at(member, "peerURLs"),
                    .client_urls = urls_at(member, "clientURLs"),
                    .learner = member.value("isLearner", false)};
  require(entry.id != 0 && !entry.peer_urls.empty());
  return entry;
}

MemberEntries entries_of(const json& members) {
  require(members.is_array() && members.size() <= list_limit);
  MemberEntries entries;
  for (const json& member : members) entries.push_back(entry_of(member));
  return entries;
}

MemberList reply_of(const json& reply, MemberEntries members) {
  const json header = reply.value("header", json::object());
  return {number_at(header, "cluster_id"), number_at(header, "member_id"), std::move(members)};
}

}  // namespace

std::optional<Id> parse_hex_id(std::string_view text) {
  const auto id = parse_number(text, 16);
  return id == 0U ? std::nullopt : id;
}

std::optional<Version> parse_version(std::string_view text) {
  Version version;
  const std::string terminated(text);
  auto& [major, minor, patch] = version;
  // NOLINTNEXTLINE(cert-err34-c): three digits cannot overflow
  const int fields = std::sscanf(terminated.c_str(), "%3d.%3d.%3d", &major, &minor, &patch);
  return fields == 3 && version.major > 0 ? std::optional(version) : std::nullopt;
}

std::optional<Versions> parse_versions(std::string_view body) {
  return read_json(body, [](const json& reply) {
    return Versions{parse_version(reply.value("etcdserver", "")).value(),
                    parse_version(reply.value("etcdcluster", "")).value_or(Version{})};
  });
}

std::optional<MemberEntries> parse_peer_list(std::string_view body) {
  return read_json(body, [](const json& reply) { return reply.is_null() ? MemberEntries() : entries_of(reply); });
}

std::optional<MemberList> parse_member_list(std::string_view body) {
  return read_json(body, [](const json& reply) { return reply_of(reply, entries_of(reply.at("members"))); });
}

std::optional<MemberList> parse_added_member(std::string_view body) {
  return read_json(body, [](const json& reply) { return reply_of(reply, {entry_of(reply.value("member", reply))}); });
}

std::optional<Status> parse_status(std::string_view body) {
  return read_json(body, [](const json& reply) {
    const json& header = reply.at("header");
    Status status{.cluster_id = number_at(header, "cluster_id"),
                  .member_id = number_at(header, "member_id"),
                  .version = parse_version(reply.value("version", "")).value_or(Version{}),
                  .leader = number_at(reply, "leader"),
                  .term = number_at(reply, "raftTerm"),
                  .index = number_at(reply, "raftIndex"),
                  .db_size = number_at(reply, "dbSize"),
                  .db_size_in_use = number_at(reply, "dbSizeInUse"),
                  .revision = number_at(header, "revision")};
    for (const std::string& error : reply.value("errors", Texts())) {
      (error.find("alarm:") == std::string::npos ? status.errors : status.alarms).push_back(printable(error));
      status.corrupt = status.corrupt || error.find("CORRUPT") != std::string::npos;
    }
    require(status.member_id != 0);
    return status;
  });
}

std::optional<Hash> parse_hash(std::string_view body, Id member, std::uint64_t revision) {
  return read_json(body, [&](const json& reply) {
    require(number_at(reply.at("header"), "member_id") == member);
    // It is -1 before the first compaction, which std::stoull() wraps around as gRPC does.
    return Hash{.compacted = std::stoull(reply.value("compact_revision", "0")),
                .revision = revision != 0 ? revision : number_at(reply.at("header"), "revision"),
                .value = number_at(reply, "hash")};
  });
}

std::optional<RaisedAlarms> parse_alarms(std::string_view body) {
  return read_json(body, [](const json& reply) {
    RaisedAlarms alarms;
    for (const json& alarm : reply.value("alarms", json::array()))
      alarms.emplace(number_at(alarm, "memberID"), printable(alarm.at("alarm").get<std::string>()));
    return alarms;
  });
}

std::string health_problem(std::string_view body) {
  const auto problem = read_json(body, [](const json& reply) -> std::string {
    if (reply.at("health") == "true" || reply.at("health") == true) return "";  // a boolean in 3.3.0
    const std::string reason = printable(reply.value("reason", ""));
    return reason.empty() ? "unhealthy" : reason;
  });
  return problem.value_or("a garbled reply to /health");
}

std::optional<std::string> parse_token(std::string_view body) {
  return read_json(body, [](const json& reply) {
    std::string token = reply.at("token");
    require(all_of(token, [](char letter) { return letter > ' '; }));  // it goes into a header
    return token;
  });
}

std::string parse_error(long status, std::string_view body) {
  const auto text = read_json(body, [](const json& reply) -> std::string {
    const json error = reply.value("error", reply);
    return error.is_string() ? error : error.at("message");
  });
  const std::string line = printable(text.value_or(std::string(body.substr(0, body.find('\n')))));
  return line.empty() ? fmt::format("HTTP status {}", status) : line;
}

}  // namespace entrypoint
