#pragma once

#include <nlohmann/json.hpp>

#include "etcd/grpc.h"
#include "fuzz/reply.h"

namespace entrypoint::fuzz {

// As the reply to any call, the input is a failure, or else JSON of which all that holds for the gateway's holds.
inline void check_grpc_body(const std::string& body) {
  for (const char* path : {"/cluster/member/list", "/cluster/member/add", "/maintenance/status", "/maintenance/alarm",
                           "/auth/authenticate"}) {
    const HttpReply reply = decode_grpc_reply(path, {.status = 200, .body = body});
    PROPERTY(reply.ok() == reply.failure.text.empty());
    if (!reply.ok()) continue;
    PROPERTY(nlohmann::json::parse(reply.body).is_object());
    check_reply(reply.body);
  }
}

// The input is a message. It gets its prefix here, or few mutations would get past the length in that.
inline void check_grpc(std::string_view input) {
  const std::string message(input.substr(0, 0xffff));
  const std::string framed =
      std::string(3, '\0') + static_cast<char>(message.size() >> 8U) + static_cast<char>(message.size()) + message;
  check_grpc_body(framed);
  check_grpc_body(message);
  PROPERTY(
      !decode_grpc_reply("/maintenance/status", {.status = 200, .body = framed.substr(0, framed.size() - 1)}).ok());

  const auto refusal = grpc_refusal({.status = 200, .headers = {{"grpc-status", "2"}, {"grpc-message", message}}});
  PROPERTY(refusal && !refusal->ok() && is_one_plain_line(parse_error(refusal->status, refusal->body)));
}

}  // namespace entrypoint::fuzz
