#include "net/http.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <thread>

#include "net/responder.h"

using namespace entrypoint;
using namespace std::chrono_literals;

TEST_CASE("a batch's own slowness does not make a peer silent") {
  const int port = free_loopback_port();
  const Responder peer("127.0.0.1", port, {}, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
  const HttpRequest request{.url = fmt::format("http://127.0.0.1:{}/", port)};
  long second_status = 0;
  Batch batch(2s);
  batch.send(request, [&](const HttpReply&) {
    std::this_thread::sleep_for(2s);
    batch.send(request, [&](const HttpReply& reply) { second_status = reply.status; });
  });
  batch.run();
  CHECK(second_status == 204);
}
