// The decision table of docs/decisions.md, row by row.

#include "core/decide.h"

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

TEST_CASE("staged data is installed before anything else") {
  World world(0, 3);
  world.disk = {.content = Content::staged, .request = Request::recover};
  check_step(decide(world), install_staged);
}

TEST_CASE("an unreadable WAL waits for rejoin, whatever the others say") {
  World world(0, 3);
  world.blank({1, 2}).disk = {.content = Content::unreadable, .problem = "it has a hole"};
  check_step(decide(world), wait, "rejoin");
  world.disk.request = Request::rejoin;
  check_step(decide(world.for_seconds(600)), wait, "only copy");
  check_step(decide(world.run({1, 2}, voters(3), id(1))), set_aside);
}

TEST_CASE("a request to rejoin lapses where the others no longer have a quorum") {
  World world(0, 3);
  world.with_data().disk.request = Request::rejoin;
  check_step(decide(world.run({1, 2}, voters(3), id(1))), set_aside);
  check_step(decide(world.blank({1, 2}).for_seconds(14)), wait, "only copy");
  check_step(decide(world.for_seconds(15)), drop_request);
}

TEST_CASE("only a tombstone of our own cluster sets data aside") {
  World world(2, 3);
  world.with_data().run({0, 1}, voters(2), id(0));
  check_step(decide(world), restart);
  world.peer(1).removed_us = true;
  check_step(decide(world), set_aside, "removed");
}

TEST_CASE("data waits for another cluster only if that has a leader and names this Service") {
  World world(2, 3);
  world.with_data().run({0}, voters(1), id(0), other_cluster);
  check_step(decide(world), wait, "cluster c1, but cluster c2");
  check_step(decide(world.run({0}, voters(2), 0, other_cluster)), restart);
  const MemberEntry stranger{id(0), "etcd-0.etcd.other.svc.cluster.local", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}};
  check_step(decide(world.run({0}, {stranger}, id(0), other_cluster)), restart);
}

TEST_CASE("data starts with promote unless it is listed as a voter under its URL") {
  World world(2, 3);
  world.with_data();
  CHECK(decide(world).needs_promote);
  CHECK_FALSE(decide(world.run({0}, voters(3), 0)).needs_promote);
  CHECK(decide(world.run({0}, {voter(0), voter(1), learner(voter(2))}, 0)).needs_promote);
  CHECK(decide(world.run({0}, {voter(0), voter(1), unstarted(2)}, 0)).needs_promote);
  auto moved = voters(3);
  moved[2].peer_urls = {"http://10.0.0.9:2380"};
  CHECK(decide(world.run({0}, moved, 0)).needs_promote);
}

TEST_CASE("data starts even past the wanted size, or without one") {
  World world(4, 3);
  check_step(decide(world.with_data()), restart);
  world.sizing = Sizing::unanswered;
  check_step(decide(world), restart);
}

TEST_CASE("a request to recover holds only while nobody has a leader") {
  World world(0, 3);
  world.with_data().disk.request = Request::recover;
  check_step(decide(world.run({1}, voters(3), 0).for_seconds(5)), recover);
  check_step(decide(world.run({1, 2}, voters(3), id(1))), drop_request);
  check_step(decide(world.are({2}, Presence::silent).run({1}, {voter(1)}, id(1), other_cluster)), drop_request);
}

TEST_CASE("a blank disk waits past the wanted size, or while that is unknown") {
  check_step(decide(World(3, 3).run({0, 1, 2}, voters(3), id(0))), wait, "past the wanted size");
  World world(2, 3);
  world.run({0, 1}, voters(2), id(0)).sizing = Sizing::unanswered;
  check_step(decide(world), wait, "size is unknown");
}

TEST_CASE("a blank disk joins the one cluster with a leader, and waits where there are two") {
  World world(2, 3);
  world.run({0}, voters(3), 0, other_cluster).run({1}, {voter(1)}, id(1));
  CHECK(decide(world).contact.client_url == pod(1).client_url);
  check_step(decide(world.run({0}, {voter(0)}, id(0), other_cluster)), wait, "two clusters");
}

TEST_CASE("a look may end early, but not before a founding or without a quorum's word") {
  CHECK_FALSE(heard_enough(World(0, 3).blank({1, 2})));
  CHECK_FALSE(heard_enough(World(0, 3).with_data()));
  CHECK_FALSE(heard_enough(World(0, 5).with_data().run({1, 2}, voters(5), 0)));
  CHECK(heard_enough(World(0, 5).with_data().run({1, 2, 3}, voters(5), 0)));
  CHECK_FALSE(
      heard_enough(World(0, 5).with_data().run({1, 2, 3}, voters(5), 0).run({4}, {voter(4)}, 0, other_cluster)));
  CHECK_FALSE(heard_enough(World(2, 3).with_data().run({0, 1}, voters(2), 0)));
  CHECK(heard_enough(World(2, 3).run({0, 1}, voters(3), id(0))));
  CHECK_FALSE(heard_enough(World(2, 3).run({0, 1}, voters(3), id(0)).are({2}, Presence::silent)));
}

TEST_CASE("a joiner's last look waits for the peer that its etcd will ask first") {
  const std::vector members{voter(3), voter(2), voter(1), learner(unstarted(0))};
  World world(0, 4);
  world.with_join_ticket().run({2}, members, id(2));
  REQUIRE(decide(world).action == start_joiner);
  CHECK_FALSE(heard_enough(world));
  CHECK(heard_enough(world.are({1}, Presence::refused)));
  CHECK(heard_enough(world.run({1}, members, id(2))));
}

}  // namespace
}  // namespace entrypoint::test
