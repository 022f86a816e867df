#pragma once

#include <algorithm>

#include "disk/own_files.h"
#include "etcd/replies.h"
#include "fuzz/property.h"
#include "words/wording.h"

namespace entrypoint::fuzz {

inline void check_stored_ticket(std::string_view input) {
  const auto ticket = parse_ticket(input);
  if (!ticket) return;
  PROPERTY(ticket->cluster_id != 0 && !ticket->members.empty());
  PROPERTY(!ticket->founding() || with_founding_ids(*ticket) == *ticket);
  const std::string encoded = encode_ticket(*ticket);
  PROPERTY(is_one_plain_line(encoded));
  PROPERTY(parse_ticket(encoded) == ticket);
}

// We echo what a beacon shows, and a header of etcd's in our own beacon can end a cluster.
inline void check_beacon(const std::string& input) {
  HttpReply reply{.status = 503};
  reply.headers = {{"entrypoint-name", input}, {"entrypoint-nonce", input}, {"entrypoint-ticket", input}};
  const auto beacon = parse_beacon(reply);
  PROPERTY(beacon.has_value() == !input.empty());
  if (!beacon) return;
  PROPERTY(beacon->ticket == parse_ticket(input));
  const std::string echo = encode_beacon(*beacon);
  PROPERTY(echo.starts_with("HTTP/1.1 503 ") && echo.ends_with("\r\n\r\n"));
  PROPERTY(std::ranges::count(echo, '\n') == (beacon->ticket ? 7 : 6));

  // Whatever a holder says, it proves no empty disk.
  reply.headers.insert({{"entrypoint-holder", input}, {"entrypoint-data", input}});
  const auto holder = parse_beacon(reply);
  PROPERTY(holder && holder->data && is_one_plain_line(say(holder->data->what)));
}

inline void check_ticket(std::string_view input) {
  check_stored_ticket(input);
  check_beacon(std::string(input));
}

}  // namespace entrypoint::fuzz
