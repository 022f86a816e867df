#include <fmt/format.h>

#include "disk/own_files.h"
#include "etcd/json.h"
#include "etcd/replies.h"
#include "os/text.h"
#include "words/wording.h"

namespace entrypoint {
namespace {

using nlohmann::json;

constexpr long beacon_status = 503;

std::string encode_holding(const Holding& data) {
  const json document{{"what", say(data.what)},
                      {"cluster_id", hex(data.cluster_id)},
                      {"member_id", hex(data.member_id)},
                      {"index", data.index},
                      {"joins", data.joins},
                      {"last_term", data.end.term},
                      {"last_index", data.end.index},
                      {"damaged", data.is_damaged}};
  return document.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace);
}

// What cannot be read is still no empty disk.
Holding parse_holding(std::string_view text) {
  const auto read = [](const json& document) {
    return Holding{.what = why::quoted(printable(document.at("what").get<std::string>())),
                   .cluster_id = parse_hex_id(document.value("cluster_id", "")).value_or(0),
                   .member_id = parse_hex_id(document.value("member_id", "")).value_or(0),
                   .index = number_at(document, "index"),
                   .joins = document.value("joins", false),
                   .end = {number_at(document, "last_term"), number_at(document, "last_index")},
                   .is_damaged = document.value("damaged", false)};
  };
  return read_json(text, read).value_or(Holding{.what = why::quoted("data")});
}

}  // namespace

// Format 1 takes Entrypoint-Name for proof of an empty disk, so a holder gives its name in another header.
std::string encode_beacon(const Beacon& beacon) {
  std::string headers = fmt::format("Entrypoint-{}: {}\r\nEntrypoint-Nonce: {}\r\n", beacon.data ? "Holder" : "Name",
                                    beacon.name, beacon.nonce);
  if (beacon.data) headers += fmt::format("Entrypoint-Data: {}\r\n", encode_holding(*beacon.data));
  if (beacon.ticket) headers += fmt::format("Entrypoint-Ticket: {}\r\n", encode_ticket(*beacon.ticket));
  if (beacon.claims) headers += "Entrypoint-Claim: yes\r\n";
  if (!beacon.waits_for.empty())
    headers +=
        fmt::format("Entrypoint-Waits-For: {}\r\nEntrypoint-Waits-Since: {}\r\n", beacon.waits_for, beacon.waits_since);
  return fmt::format("HTTP/1.1 {} Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n{}\r\n",
                     beacon_status, headers);
}

std::optional<Beacon> parse_beacon(const HttpReply& reply) {
  const bool holds = reply.headers.contains("entrypoint-holder");
  Beacon beacon{.name = printable(reply.header(holds ? "entrypoint-holder" : "entrypoint-name")),
                .nonce = printable(reply.header("entrypoint-nonce")),
                .claims = reply.headers.contains("entrypoint-claim")};
  if (reply.status != beacon_status || beacon.name.empty() || beacon.nonce.empty()) return std::nullopt;
  if (const std::string name = reply.header("entrypoint-waits-for"); is_name(name, "_")) beacon.waits_for = name;
  beacon.waits_since = parse_number(reply.header("entrypoint-waits-since")).value_or(0);
  if (holds) beacon.data = parse_holding(reply.header("entrypoint-data"));
  if (const std::string ticket = reply.header("entrypoint-ticket"); !ticket.empty())
    beacon.ticket = parse_ticket(ticket);
  return beacon;
}

}  // namespace entrypoint
