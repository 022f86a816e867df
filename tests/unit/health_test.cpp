#include "core/health.h"

#include <catch2/catch.hpp>

#include "unit/world.h"

namespace entrypoint::test {
namespace {

using Texts = std::vector<std::string>;

// Every member that runs has told its status.
World told(std::size_t size, Pods running, const std::vector<MemberEntry>& members, Id leader = id(0)) {
  World world = World(0, size).with_data().run(running, members, leader);
  for (const std::size_t n : running) world.peer(n).term = 2;
  return world;
}

Texts codes(const std::vector<Finding>& findings) {
  Texts texts;
  for (const Finding& finding : findings) texts.push_back(finding.code);
  return texts;
}

Texts problems(const Facts& facts, const Alarms& alarms = {}) { return codes(assess(facts, alarms).problems); }

TEST_CASE("status gives each seat its role, in the order of the ordinals") {
  const Health health =
      assess(told(11, {0, 1, 2, 10}, {unstarted(4), learner(voter(10)), voter(3), voter(2), voter(1), voter(0)}), {});
  Texts roles;
  for (const MemberHealth& member : health.members) roles.push_back(member.role);
  CHECK(roles == Texts{"leader", "follower", "follower", "unreachable", "learner", "unstarted"});
  CHECK(health.voters == 5);
  CHECK(health.failures_tolerated == 0);
}

TEST_CASE("status takes no lack of permission for damage, and shows a pending request") {
  World world = told(3, {0, 1, 2}, voters(3));
  world.disk.request = Request::recover;
  CHECK(codes(assess(world, {}).notes) == Texts{"request_pending"});
  world.disk = {.content = Content::unreadable, .denied = true};
  CHECK(problems(world).empty());
  CHECK(codes(assess(world, {}).notes) == Texts{"disk_unknown"});
}

TEST_CASE("status counts the failures that the voters can take") {
  CHECK(assess(told(1, {0}, voters(1)), {}).failures_tolerated == 0);
  CHECK(assess(told(4, {0, 1, 2, 3}, voters(4)), {}).failures_tolerated == 1);
  CHECK(assess(told(5, {0, 1, 2, 3, 4}, voters(5)), {}).failures_tolerated == 2);
  CHECK(assess(told(5, {0, 1, 2, 3}, voters(5)), {}).failures_tolerated == 1);
  CHECK(assess(told(3, {0, 1, 2}, voters(3), 0), {}).failures_tolerated == 0);
}

TEST_CASE("lag is never negative, and unknown without an answer") {
  World world = told(4, {0, 1, 2}, voters(4));
  world.peer(1).index = 3;
  world.peer(2).index = 12;
  const auto members = assess(world, {}).members;
  CHECK(members[1].lag == 7U);
  CHECK(members[2].lag == 0U);
  CHECK_FALSE(members[3].lag);
}

TEST_CASE("status names each problem") {
  CHECK(problems(told(3, {0, 1, 2}, voters(3))).empty());
  CHECK(problems(World(0, 3)) == Texts{"no_cluster"});
  CHECK(problems(told(2, {0}, voters(2), 0)) == Texts{"no_quorum", "unreachable"});
  CHECK(problems(told(2, {0, 1, 2}, voters(3))) == Texts{"unwanted"});
  CHECK(problems(told(3, {0, 1}, voters(2))) == Texts{"missing"});
  CHECK(problems(told(1, {0}, voters(1)).run({1}, {voter(1)}, id(1), other_cluster)) == Texts{"second_cluster"});
  CHECK(problems(told(1, {0}, voters(1)), {.problem = "permission denied"}) == Texts{"alarms_unknown"});

  World world = told(3, {0, 1, 2}, voters(3));
  SECTION("of the disk") {
    world.disk.cluster_id = other_cluster;
    CHECK(problems(world) == Texts{"foreign_data"});
    world.disk = {.content = Content::unreadable};
    CHECK(problems(world) == Texts{"wal_unreadable"});
  }
  SECTION("of a member that refuses its status, which removing it would not mend") {
    world.peer(1).term = 0;
    world.peer(1).error = "authentication failed";
    const Health health = assess(world, {});
    REQUIRE(codes(health.problems) == Texts{"member_error"});
    CHECK(health.problems[0].command.empty());
    CHECK(health.members[1].errors == Texts{"authentication failed"});
  }
}

TEST_CASE("status tells members that share a name apart") {
  auto members = voters(3);
  members[2].name = members[1].name;
  const Health health = assess(told(3, {0, 1}, members), {});
  CHECK(codes(health.notes) == Texts{"shared_name", "shared_name"});
  REQUIRE(codes(health.problems) == Texts{"unreachable"});
  CHECK(health.problems[0].command == "etcd-entrypoint remove " + hex(id(2)));
  CHECK(assess(told(3, {0}, {voter(0), unstarted(1), unstarted(2)}), {}).notes.empty());
}

TEST_CASE("an alarm is one problem, though every member repeats it") {
  World world = told(2, {0, 1}, voters(2));
  world.peer(0).complaints = world.peer(1).complaints = {"memberID:101 alarm:CORRUPT "};
  const Health health = assess(world, {.raised = {{id(1), "CORRUPT"}}});
  REQUIRE(codes(health.problems) == Texts{"alarm"});
  CHECK(health.problems[0].command == "etcd-entrypoint remove " + pod(1).name + " && etcdctl alarm disarm");
  CHECK(health.members[0].alarms.empty());
  CHECK(health.members[1].alarms == Texts{"CORRUPT"});
  CHECK(assess(world, {.raised = {{7, "CORRUPT"}}}).problems.at(0).command == "etcdctl alarm disarm");
}

TEST_CASE("notes leave a cluster healthy") {
  World world = told(1, {0, 1}, {voter(0), {id(1), "boot", {"http://boot:2380"}, {"http://boot:2379"}}});
  world.peer(0).db_size = 200 << 20;
  world.peer(0).db_size_in_use = 99 << 20;
  world.sizing = Sizing::unanswered;
  const Health health = assess(world, {});
  CHECK(health.problems.empty());
  CHECK(codes(health.notes) == Texts{"outsider", "fragmented", "size_unknown"});
}

}  // namespace
}  // namespace entrypoint::test
