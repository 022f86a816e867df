// Situations that the simulation has found, or is unlikely to reach.

#include "core/decide.h"
#include "core/health.h"
#include "core/leaving.h"
#include "core/removing.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

TEST_CASE("a pod that leaves with a copied volume does not take the original's seat along") {
  World world(3, 3);
  world.run({0, 1, 2}, voters(3), id(0)).with_data().disk.member_id = id(1);
  world.disk.database = Database{.members = voters(3), .applied = 10};
  check_step(decide_leaving(world), Action::done, "no seat");

  const Step step = decide_leaving(world.run({0, 1, 2}, voters(4), id(0)));
  check_step(step, Action::remove);
  CHECK(step.member == id(3));
}

TEST_CASE("`rejoin` takes the turn although its own etcd is slow to answer") {
  World world(1, 3);
  world.with_data().run({0, 2}, voters(3), id(0));
  CHECK_FALSE(contact_for_a_turn(world, id(1)));
  CHECK(contact_for_a_turn(world.are({1}, Presence::silent), id(1)));
}

TEST_CASE("`status` is not healthy while a pod waits and a namesake runs on its seat") {
  World world(0, 3);
  world.with_data().run({0, 1, 2}, voters(3), id(0));
  for (Peer& peer : world.peers) peer.term = 2;
  REQUIRE(assess(world, {}).problems.empty());

  Peer namesake = world.peer(1);
  namesake.source = Source::service;
  namesake.url = "http://10.0.0.7:2380";
  namesake.name.clear();
  world.blank({1}).peers.push_back(namesake);
  const Health health = assess(world, {});
  REQUIRE(health.problems.size() == 1);
  CHECK(health.problems.front().code == "missing");
}

TEST_CASE("a pod that was removed before waits for DNS, which may tell of a namesake") {
  World world(1, 3);
  world.run({0, 2}, voters(3), id(0)).disk.remains = "data that was set aside";
  check_step(decide(world), Action::remove);
  CHECK(heard_enough(world));
  world.name_published = false;
  CHECK_FALSE(heard_enough(world));
}

TEST_CASE("a recovery waits beside a cluster of one that has yet to elect its leader") {
  World world(0, 5);
  world.with_data().disk.request = Request::recover;
  check_step(decide(world.for_seconds(10)), Action::recover);
  check_step(decide(world.run({1}, {voter(1)}, 0, other_cluster).for_seconds(10)), Action::wait, "may be recovered");
}

}  // namespace
}  // namespace entrypoint::test
