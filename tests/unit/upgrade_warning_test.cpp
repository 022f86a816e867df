#include <catch2/catch.hpp>

#include "core/upgrading.h"
#include "unit/steps.h"

namespace entrypoint {
namespace {

Reason warning(Version own, Version peers, bool learner = true) {
  Peer peer{.source = Source::endpoint, .heard = {.list = {.cluster_id = 1}, .versions = {.server = peers}}};
  conclude(peer);
  return upgrade_warning({.version = own, .peers = {peer}}, {.member = 7, .members = {{.id = 7, .learner = learner}}});
}

TEST_CASE("a learner is warned where any member runs 3.5.1 to 3.5.19") {
  CHECK(warning({3, 5, 1}, {3, 5, 30}) == why::promotion_is_misrecorded({3, 5, 1}));
  CHECK(warning({3, 4, 23}, {3, 5, 19}) == why::promotion_is_misrecorded({3, 5, 19}));
  CHECK_FALSE(warning({3, 5, 0}, {3, 5, 20}));
  CHECK_FALSE(warning({}, {3, 6, 1}));
  CHECK_FALSE(warning({3, 5, 16}, {3, 5, 16}, false));
}

}  // namespace
}  // namespace entrypoint
