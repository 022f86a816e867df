// Copied, swapped and moved volumes.

#include "core/ownership.h"

#include "core/decide.h"
#include "core/health.h"
#include "core/removing.h"
#include "core/running.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

// Under another namespace.
MemberEntry moved(MemberEntry entry) {
  for (std::string* text : {&entry.name, &entry.peer_urls.front(), &entry.client_urls.front()}) {
    text->replace(text->find("demo"), 4, "gone");
  }
  return entry;
}

World& with_data_of(World& world, std::size_t n, const std::vector<MemberEntry>& members, bool has_last_start = true) {
  world.with_data().disk.member_id = id(n);
  world.disk.database = Database{.members = members, .applied = 10};
  const MemberEntry& entry = *entry_with_id(members, id(n));
  if (has_last_start) world.disk.last_start = LastStart{id(n), entry.name, entry.peer_urls.front()};
  return world;
}

TEST_CASE("another wanted member's data never starts, and is set aside only beside its original with a quorum") {
  World world(3, 4);
  with_data_of(world, 1, voters(3), GENERATE(true, false));
  CHECK_FALSE(is_plain_restart(world));
  check_step(decide(world.for_seconds(3600)), wait, pod(1).name);
  check_step(decide(world.run({0, 2}, voters(3), id(0))), wait, "rejoin");
  check_step(decide(world.run({0, 1, 2}, voters(3), 0)), wait);
  check_step(decide(world.run({0, 1, 2}, voters(3), id(0))), set_aside, pod(1).name);
  world.peer(1).term = 2;
  world.peer(1).index = 9;
  check_step(decide(world), wait);
}

TEST_CASE("a pod of this StatefulSet owns its data even past the wanted size, or while that is unknown") {
  World world(0, 1);
  CHECK(owner_of(with_data_of(world, 2, voters(3))) == Owner::another);
  world.wanted.clear();
  world.sizing = Sizing::unanswered;
  check_step(decide(world), wait, pod(2).name);
}

TEST_CASE("the last start outweighs a list that a copy has changed") {
  auto members = voters(3);
  World world(1, 4);
  with_data_of(world, 1, members);
  members[1] = {id(1), pod(3).name, {pod(3).peer_url}, {pod(3).client_url}};
  world.disk.database->members = members;
  check_step(decide(world), restart);
  world.run({3}, members, id(0)).peer(3).member_id = id(1);
  check_step(decide(world), wait, "also runs at " + pod(3).peer_url);
}

TEST_CASE("a member keeps its own data under a new port, and a stranger's data is taken over") {
  auto members = voters(3);
  SECTION("a new port") { members[1].peer_urls = {"http://" + pod(1).name + ":2480"}; }
  SECTION("a stranger") { members[1] = {id(1), "old", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}}; }
  World world(1, 3);
  check_step(decide(with_data_of(world, 1, members, false).run({0, 2}, members, id(0))), restart);
}

TEST_CASE("of a sole stranger's copies, only the first starts, once it has heard all others") {
  const std::vector<MemberEntry> members{{id(7), "old", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}}};
  const Holding copy{"data", our_cluster, id(7)};
  World first(0, 2);
  check_step(decide(with_data_of(first, 7, members)), wait, "may have a copy");
  check_step(decide(first.hold({1}, copy)), restart);
  World second(1, 2);
  check_step(decide(with_data_of(second, 7, members).hold({0}, copy)), wait, "which keeps it");
}

TEST_CASE("rejoin on a swapped volume counts both entries that will go") {
  World of_three(1, 3);
  with_data_of(of_three, 2, voters(3)).run({0, 2}, voters(3), id(0));
  of_three.peer(2).member_id = id(1);
  check_step(decide_rejoin(of_three), refuse, "give each member its own back");
  World of_five(3, 5);
  check_step(decide_rejoin(with_data_of(of_five, 4, voters(5)).run({0, 1, 2}, voters(5), id(0))), set_aside);
}

TEST_CASE("a copy that runs is not ready, takes no peer URL, and makes the cluster unhealthy") {
  World world(3, 4);
  with_data_of(world, 1, voters(3)).run({0, 1, 2, 3}, voters(3), id(0)).peer(3).member_id = id(1);
  for (Peer& peer : world.peers) peer.term = 2;
  check_step(decide_promotion(world), wait, "also runs at " + pod(1).peer_url);
  check_step(decide_readiness(world), wait);
  CHECK(assess(world, {}).problems.at(0).code == "duplicate_member");
}

TEST_CASE("data that has lost all addresses waits, and gives way only to its successor") {
  const std::vector old{moved(voter(0)), moved(voter(1)), moved(voter(2))};
  World world(1, 3);
  check_step(decide(with_data_of(world, 1, old)), wait, "recover --yes");
  check_step(decide(world.run({0}, voters(1), id(0), other_cluster)), wait, "rejoin");
  const Id successor = our_cluster + 0x10000;
  check_step(decide(world.run({0}, voters(1), id(0), successor)), set_aside, "was recovered from");
  check_step(decide(with_data_of(world, 1, voters(3))), wait, "rejoin");
}

TEST_CASE("a sole member needs none of its old addresses") {
  World world(0, 1);
  check_step(decide(with_data_of(world, 0, {moved(voter(0))})), restart);
}

}  // namespace
}  // namespace entrypoint::test
