#include <catch2/catch.hpp>

#include "core/describe.h"

namespace entrypoint {
namespace {

std::string warning(Version own, Version peers, bool learner = true) {
  const Peer peer{.source = Source::endpoint, .presence = Presence::etcd, .cluster_id = 1, .version = peers};
  return upgrade_warning({.version = own, .peers = {peer}},
                         {.action = Action::start_joiner, .member = 7, .members = {{.id = 7, .learner = learner}}});
}

TEST_CASE("a learner is warned where any member runs 3.5.1 to 3.5.19") {
  CHECK_THAT(warning({3, 5, 1}, {3, 5, 30}), Catch::StartsWith("etcd 3.5.1 "));
  CHECK_THAT(warning({3, 4, 23}, {3, 5, 19}), Catch::StartsWith("etcd 3.5.19 "));
  CHECK(warning({3, 5, 0}, {3, 5, 20}).empty());
  CHECK(warning({}, {3, 6, 1}).empty());
  CHECK(warning({3, 5, 16}, {3, 5, 16}, false).empty());
}

}  // namespace
}  // namespace entrypoint
