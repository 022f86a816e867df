// Situations that the simulation has found, or is unlikely to reach.

#include "core/health.h"
#include "core/leaving.h"
#include "core/reconciling.h"
#include "core/removing.h"
#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

TEST_CASE("a pod that leaves with a copied volume does not take the original's member along") {
  Situation facts(3, 3);
  facts.run({0, 1, 2}, voters(3), id(0)).with_data().disk.member_id = id(1);
  facts.disk.database = Database{.members = voters(3), .applied = 10};
  check_step<Done>(decide_leaving(facts), why::not_a_member);

  const Step step = decide_leaving(facts.run({0, 1, 2}, voters(4), id(0)));
  check_step<RemoveMember>(step);
  CHECK(action_of<RemoveMember>(step).member == id(3));
}

TEST_CASE("`rejoin` takes the turn although its own etcd is slow to answer") {
  Situation facts(1, 3);
  facts.with_data().run({0, 2}, voters(3), id(0));
  check_step<Submit<Request::rejoin>>(decide_rejoin(facts));
  check_step<TakeTurn>(decide_rejoin(facts.are({1}, Presence::silent)));
}

TEST_CASE("`status` is not healthy while a pod waits and a namesake runs as its member") {
  Situation facts(0, 3);
  facts.with_data().run({0, 1, 2}, voters(3), id(0));
  for (Peer& peer : facts.peers) peer.status.term = 2;
  REQUIRE(assess(facts, {}).problems.empty());

  Peer namesake = facts.peer(1);
  namesake.source = Source::service;
  namesake.url = "http://10.0.0.7:2380";
  namesake.name.clear();
  facts.blank({1}).peers.push_back(namesake);
  const Health health = assess(facts, {});
  REQUIRE(health.problems.size() == 1);
  CHECK(health.problems.front().code == "missing");
}

TEST_CASE("a pod that was removed before waits for DNS, which may tell of a namesake") {
  Situation facts(1, 3);
  facts.run({0, 2}, voters(3), id(0)).disk.remains = why::data_set_aside("aside");
  check_step<RemoveMember>(decide_start(facts));
  CHECK(heard_enough(facts));
  facts.name_published = false;
  CHECK_FALSE(heard_enough(facts));
}

TEST_CASE("a recovery waits beside a cluster of one that has yet to elect its leader") {
  Situation facts(0, 5);
  facts.with_data().disk.request = Request::recover;
  check_step<Recover>(decide_start(facts.for_seconds(10)));
  check_step<Wait>(decide_start(facts.run({1}, {voter(1)}, 0, other_cluster).for_seconds(10)), why::may_be_recovered);
}

TEST_CASE("a recovery waits beside a new cluster that has lost its leader by adding its second voter") {
  Situation facts(0, 5);
  facts.with_data().disk.request = Request::recover;
  facts.run({1}, {voter(1), unstarted(2)}, 0, other_cluster);
  check_step<Wait>(decide_start(facts.for_seconds(30)), why::may_be_recovered);
}

TEST_CASE("a recovery gives another cluster the time to elect, but goes on beside one that stays without a leader") {
  Situation facts(0, 5);
  facts.with_data().disk.request = Request::recover;
  facts.run({1, 2}, {voter(1), voter(2)}, 0, other_cluster);
  check_step<Wait>(decide_start(facts.for_seconds(10)), why::may_be_recovered);
  check_step<Recover>(decide_start(facts.for_seconds(30)));
}

TEST_CASE("reconcile drops a request to recover once another cluster has a leader, unless a recovery may be running") {
  Situation facts(0, 3);
  facts.with_data().disk.request = Request::recover;
  facts.run({1}, {voter(1)}, id(1), other_cluster);
  check_step<Refuse>(decide_reconcile(facts), why::two_clusters);
  check_step<DropRequest>(decide_reconcile(facts.run({0}, voters(3), 0)), why::cluster_answers_after_all);
}

TEST_CASE("status does not advise removing the only voter") {
  Situation facts(0, 1);
  facts.with_data().run({0}, {unstarted(0)}, id(0));
  const Health health = assess(facts, {});
  REQUIRE(health.problems.size() == 1);
  CHECK(health.problems.front().code == "unstarted");
  CHECK_FALSE(health.problems.front().command);
}

}  // namespace
}  // namespace entrypoint::test
