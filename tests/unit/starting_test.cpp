// The decision table of docs/decisions.md, row by row.

#include "core/starting.h"

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

TEST_CASE("staged data is installed before anything else") {
  Situation facts(0, 3);
  facts.disk = {.content = Content::staged, .request = Request::recover};
  check_step<InstallStaged>(decide_start(facts));
}

TEST_CASE("an unreadable WAL waits for rejoin, whatever the others say") {
  Situation facts(0, 3);
  facts.blank({1, 2}).disk = {.content = Content::unreadable, .problem = "it has a hole"};
  check_step<Wait>(decide_start(facts), why::wal_is_unreadable, "rejoin");
  facts.disk.request = Request::rejoin;
  check_step<Wait>(decide_start(facts.for_seconds(600)), why::may_be_the_only_copy);
  check_step<SetAside>(decide_start(facts.run({1, 2}, voters(3), id(1))));
}

TEST_CASE("a request to rejoin lapses where the others no longer have a quorum") {
  Situation facts(0, 3);
  facts.with_data().disk.request = Request::rejoin;
  check_step<SetAside>(decide_start(facts.run({1, 2}, voters(3), id(1))));
  check_step<Wait>(decide_start(facts.blank({1, 2}).for_seconds(14)), why::may_be_the_only_copy);
  check_step<DropRequest>(decide_start(facts.for_seconds(15)));
}

TEST_CASE("only a tombstone of our own cluster sets data aside") {
  Situation facts(2, 3);
  facts.with_data().run({0, 1}, voters(2), id(0));
  check_step<Restart>(decide_start(facts));
  facts.peer(1).heard.tombstone = true;
  check_step<SetAside>(decide_start(facts), why::cluster_removed_us);
}

TEST_CASE("data waits for another cluster only if that has a leader and names this Service") {
  Situation facts(2, 3);
  facts.with_data().run({0}, voters(1), id(0), other_cluster);
  check_step<Wait>(decide_start(facts), why::rival_cluster, "cluster c1, but cluster c2");
  check_step<Restart>(decide_start(facts.run({0}, voters(2), 0, other_cluster)));
  const MemberEntry stranger{
      id(0), "etcd-0.etcd.other.svc.cluster.local", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}};
  check_step<Restart>(decide_start(facts.run({0}, {stranger}, id(0), other_cluster)));
}

TEST_CASE("data starts with promote unless it is listed as a voter under its URL") {
  Situation facts(2, 3);
  facts.with_data();
  CHECK(action_of<Restart>(decide_start(facts)).needs_promote);
  CHECK_FALSE(action_of<Restart>(decide_start(facts.run({0}, voters(3), 0))).needs_promote);
  CHECK(action_of<Restart>(decide_start(facts.run({0}, {voter(0), voter(1), learner(voter(2))}, 0))).needs_promote);
  CHECK(action_of<Restart>(decide_start(facts.run({0}, {voter(0), voter(1), unstarted(2)}, 0))).needs_promote);
  auto moved = voters(3);
  moved[2].peer_urls = {"http://10.0.0.9:2380"};
  CHECK(action_of<Restart>(decide_start(facts.run({0}, moved, 0))).needs_promote);
}

TEST_CASE("data starts even past the wanted size, or without one") {
  Situation facts(4, 3);
  check_step<Restart>(decide_start(facts.with_data()));
  facts.sizing = Sizing::unanswered;
  check_step<Restart>(decide_start(facts));
}

TEST_CASE("a request to recover holds only while nobody has a leader") {
  Situation facts(0, 3);
  facts.with_data().disk.request = Request::recover;
  check_step<Recover>(decide_start(facts.run({1}, voters(3), 0).for_seconds(5)));
  check_step<DropRequest>(decide_start(facts.run({1, 2}, voters(3), id(1))));
  check_step<DropRequest>(decide_start(facts.are({2}, Presence::silent).run({1}, {voter(1)}, id(1), other_cluster)));
}

TEST_CASE("a blank disk waits past the wanted size, or while that is unknown") {
  check_step<Wait>(decide_start(Situation(3, 3).run({0, 1, 2}, voters(3), id(0))), why::not_wanted);
  Situation facts(2, 3);
  facts.run({0, 1}, voters(2), id(0)).sizing = Sizing::unanswered;
  check_step<Wait>(decide_start(facts), why::size_is_needed);
}

TEST_CASE("a blank disk joins the one cluster with a leader, and waits where there are two") {
  Situation facts(2, 3);
  facts.run({0}, voters(3), 0, other_cluster).run({1}, {voter(1)}, id(1));
  CHECK(action_of<AddMember>(decide_start(facts)).contact.client_url == pod(1).client_url);
  check_step<Wait>(decide_start(facts.run({0}, {voter(0)}, id(0), other_cluster)), why::two_leaders);
}

TEST_CASE("a survey may end early, but not before a founding or without a quorum's word") {
  CHECK_FALSE(heard_enough(Situation(0, 3).blank({1, 2})));
  CHECK_FALSE(heard_enough(Situation(0, 3).with_data()));
  CHECK_FALSE(heard_enough(Situation(0, 5).with_data().run({1, 2}, voters(5), 0)));
  CHECK(heard_enough(Situation(0, 5).with_data().run({1, 2, 3}, voters(5), 0)));
  CHECK_FALSE(
      heard_enough(Situation(0, 5).with_data().run({1, 2, 3}, voters(5), 0).run({4}, {voter(4)}, 0, other_cluster)));
  CHECK_FALSE(heard_enough(Situation(2, 3).with_data().run({0, 1}, voters(2), 0)));
  CHECK(heard_enough(Situation(2, 3).run({0, 1}, voters(3), id(0))));
  CHECK_FALSE(heard_enough(Situation(2, 3).run({0, 1}, voters(3), id(0)).are({2}, Presence::silent)));
}

TEST_CASE("a joiner's last survey waits for the peer that its etcd will ask first") {
  const std::vector members{voter(3), voter(2), voter(1), learner(unstarted(0))};
  Situation facts(0, 4);
  facts.with_join_ticket().run({2}, members, id(2));
  REQUIRE(decide_start(facts).is<StartJoiner>());
  CHECK_FALSE(heard_enough(facts));
  CHECK(heard_enough(facts.are({1}, Presence::refused)));
  CHECK(heard_enough(facts.run({1}, members, id(2))));
}

}  // namespace
}  // namespace entrypoint::test
