#include "core/health.h"

#include <catch2/catch.hpp>

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

// Every member that runs has told its status.
Situation told(std::size_t size, Pods running, const MemberEntries& members, Id leader = id(0)) {
  Situation facts = Situation(0, size).with_data().run(running, members, leader);
  for (const std::size_t n : running) facts.peer(n).status.term = 2;
  return facts;
}

Texts codes(const std::vector<Finding>& findings) {
  Texts texts;
  for (const Finding& finding : findings) texts.push_back(finding.code);
  return texts;
}

Texts problems(const Facts& facts, const Alarms& alarms = {}) { return codes(assess(facts, alarms).problems); }

TEST_CASE("status gives each member its role, in the order of the ordinals") {
  const Health health =
      assess(told(11, {0, 1, 2, 10}, {unstarted(4), learner(voter(10)), voter(3), voter(2), voter(1), voter(0)}), {});
  Texts roles;
  for (const MemberHealth& member : health.members) roles.push_back(member.role);
  CHECK(roles == Texts{"leader", "follower", "follower", "unreachable", "learner", "unstarted"});
  CHECK(health.voters == 5);
  CHECK(health.failures_tolerated == 0);
}

TEST_CASE("status takes no lack of permission for damage, and shows a pending request") {
  Situation facts = told(3, {0, 1, 2}, voters(3));
  facts.disk.request = Request::recover;
  CHECK(codes(assess(facts, {}).notes) == Texts{"request_pending"});
  facts.disk = {.content = Content::unreadable, .denied = true};
  CHECK(problems(facts).empty());
  CHECK(codes(assess(facts, {}).notes) == Texts{"disk_unknown"});
}

TEST_CASE("status counts the failures that the voters can take") {
  CHECK(assess(told(1, {0}, voters(1)), {}).failures_tolerated == 0);
  CHECK(assess(told(4, {0, 1, 2, 3}, voters(4)), {}).failures_tolerated == 1);
  CHECK(assess(told(5, {0, 1, 2, 3, 4}, voters(5)), {}).failures_tolerated == 2);
  CHECK(assess(told(5, {0, 1, 2, 3}, voters(5)), {}).failures_tolerated == 1);
  CHECK(assess(told(3, {0, 1, 2}, voters(3), 0), {}).failures_tolerated == 0);
}

TEST_CASE("lag is never negative, and unknown without an answer") {
  Situation facts = told(4, {0, 1, 2}, voters(4));
  facts.peer(1).status.index = 3;
  facts.peer(2).status.index = 12;
  const auto members = assess(facts, {}).members;
  CHECK(members[1].lag == 7U);
  CHECK(members[2].lag == 0U);
  CHECK_FALSE(members[3].lag);
}

TEST_CASE("status names each problem") {
  CHECK(problems(told(3, {0, 1, 2}, voters(3))).empty());
  CHECK(problems(Situation(0, 3)) == Texts{"no_cluster"});
  CHECK(problems(told(2, {0}, voters(2), 0)) == Texts{"no_quorum", "unreachable"});
  CHECK(problems(told(2, {0, 1, 2}, voters(3))) == Texts{"unwanted"});
  CHECK(problems(told(3, {0, 1}, voters(2))) == Texts{"missing"});
  CHECK(problems(told(1, {0}, voters(1)).run({1}, {voter(1)}, id(1), other_cluster)) == Texts{"second_cluster"});
  CHECK(problems(told(1, {0}, voters(1)), {.problem = why::quoted("permission denied")}) == Texts{"alarms_unknown"});

  Situation facts = told(3, {0, 1, 2}, voters(3));
  SECTION("of the disk") {
    facts.disk.cluster_id = other_cluster;
    CHECK(problems(facts) == Texts{"foreign_data"});
    facts.disk = {.content = Content::unreadable};
    CHECK(problems(facts) == Texts{"wal_unreadable"});
  }
  SECTION("of a member that refuses its status, which removing it would not repair") {
    facts.peer(1).status.term = 0;
    facts.peer(1).error = why::quoted("authentication failed");
    const Health health = assess(facts, {});
    REQUIRE(codes(health.problems) == Texts{"member_error"});
    CHECK_FALSE(health.problems[0].command);
    CHECK(health.members[1].errors == Reasons{why::quoted("authentication failed")});
  }
}

TEST_CASE("status reports a pod that waits while its namesake answers as the member") {
  Situation facts = told(3, {0, 1, 2}, voters(3));
  const Heard namesake = facts.peer(2).heard;
  facts.hold({2}, {.what = some_data(), .cluster_id = our_cluster, .member_id = id(2)});
  conclude(facts.peers.emplace_back(Peer{.source = Source::service, .url = "http://10.0.0.9:2380", .heard = namesake}));
  facts.peers.back().status.term = 2;
  const Health health = assess(facts, {});
  REQUIRE(codes(health.problems) == Texts{"unreachable"});
  CHECK(health.problems[0].message.is(why::finding_waits));
}

TEST_CASE("status tells members that share a name apart") {
  auto members = voters(3);
  members[2].name = members[1].name;
  const Health health = assess(told(3, {0, 1}, members), {});
  CHECK(codes(health.notes) == Texts{"shared_name", "shared_name"});
  REQUIRE(codes(health.problems) == Texts{"unreachable"});
  CHECK(say(health.problems[0].command) == "etcd-entrypoint remove " + hex(id(2)));
  CHECK(assess(told(3, {0}, {voter(0), unstarted(1), unstarted(2)}), {}).notes.empty());
}

TEST_CASE("an alarm is one problem, though every member repeats it") {
  Situation facts = told(2, {0, 1}, voters(2));
  facts.peer(0).status.alarms = facts.peer(1).status.alarms = {"memberID:101 alarm:CORRUPT "};
  const Health health = assess(facts, {.raised = {{id(1), "CORRUPT"}}});
  REQUIRE(codes(health.problems) == Texts{"alarm"});
  CHECK(say(health.problems[0].command) == "etcd-entrypoint remove " + pod(1).name + " && etcdctl alarm disarm");
  CHECK(health.members[0].alarms.empty());
  CHECK(health.members[1].alarms == Texts{"CORRUPT"});
  CHECK(say(assess(facts, {.raised = {{7, "CORRUPT"}}}).problems.at(0).command) == "etcdctl alarm disarm");
}

TEST_CASE("notes leave a cluster healthy") {
  Situation facts = told(1, {0, 1}, {voter(0), {id(1), "boot", {"http://boot:2380"}, {"http://boot:2379"}}});
  facts.peer(0).status.db_size = 200 << 20;
  facts.peer(0).status.db_size_in_use = 99 << 20;
  facts.sizing = Sizing::unanswered;
  const Health health = assess(facts, {});
  CHECK(health.problems.empty());
  CHECK(codes(health.notes) == Texts{"outsider", "fragmented", "size_unknown"});
}

}  // namespace
}  // namespace entrypoint::test
