// The rows of a blank disk that sees a cluster.

#include <set>

#include "core/decide.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

std::vector<MemberEntry> two_and(const MemberEntry& third) { return {voter(0), voter(1), third}; }

TEST_CASE("etcd 3.3 is not started on its ticket while a listed name does not resolve") {
  World world = World(3, 4).with_join_ticket().run({0, 1}, {voter(0), voter(1), voter(2), unstarted(3)}, id(0));
  world.are({2}, Presence::unresolved).version = v35;
  check_step(decide(world), Action::start_joiner);
  world.version = v33;
  check_step(decide(world), Action::wait, "does not resolve");
}

TEST_CASE("an unstarted seat is taken only with its ticket") {
  World world(2, 3);
  world.run({0, 1}, two_and(learner(unstarted(2))), id(0));
  check_step(decide(world), wait, "another process may be starting");
  check_step(decide(world.for_seconds(5)), remove);
  const Step step = decide(world.with_join_ticket());
  check_step(step, start_joiner);
  CHECK(step.member == id(2));
  CHECK(step.members.size() == 3);
  CHECK(step.needs_promote);

  SECTION("of this cluster") { world.disk.ticket->cluster_id = other_cluster; }
  SECTION("for this ID") { world.disk.ticket->members[0].id = 7; }
  SECTION("if nobody has seen it start") { world.peer(1).members[2] = learner(voter(2)); }
  SECTION("at our URL") { world.peer(0).members[2].peer_urls = {"http://old:2380"}; }
  check_step(decide(world.for_seconds(5)), remove);
}

TEST_CASE("after `unhealthy cluster` the voters take turns, if all follow the leader and have its list") {
  World world(3, 4);
  world.run({0, 1, 2}, voters(3), id(0));
  const auto asked = [&] {
    std::set<std::string> urls;
    for (world.unhealthy_refusals = 1; world.unhealthy_refusals <= 3; ++world.unhealthy_refusals) {
      urls.insert(decide(world).contact.client_url);
    }
    return urls;
  };
  CHECK(asked().size() == 3);
  world.peer(2).has_leader = false;
  CHECK(asked() == std::set{pod(0).client_url});
  world.peer(2).has_leader = true;
  world.peer(2).url = "http://10.0.0.2:2380";  // under its listed URL, another list would hold the add back
  world.peer(2).members.pop_back();
  CHECK(asked() == std::set{pod(0).client_url, pod(1).client_url});
}

TEST_CASE("a founder follows on its ticket, without a quorum") {
  World world(1, 3);
  world.run({0}, founding_ticket(3).members, 0);
  check_step(decide(world), wait, "no quorum");
  world.disk.ticket = founding_ticket(3);
  check_step(decide(world), start_founder);
}

TEST_CASE("a joiner waits until every listed peer that answers has its seat") {
  World world(2, 3);
  world.with_join_ticket().run({0}, two_and(learner(unstarted(2))), id(0));
  check_step(decide(world), start_joiner);
  check_step(decide(world.run({1}, voters(2), id(0))), wait, pod(1).peer_url);
  check_step(decide(world.run({1}, {}, 0)), wait, pod(1).peer_url);
}

TEST_CASE("the second of two voters starts without a ticket, once that has stood for a while") {
  World world(1, 2);
  check_step(decide(world.run({0}, {voter(0), unstarted(1)}, id(0)).for_seconds(60)), wait, "no quorum");
  check_step(decide(world.run({0}, {voter(0), unstarted(1)}, 0).for_seconds(4)), wait, "no quorum");
  check_step(decide(world.for_seconds(5)), start_joiner);
  check_step(decide(world.run({0}, voters(2), 0).for_seconds(60)), wait, "recover");
  check_step(decide(world.run({0}, {voter(0), unstarted(1), voter(2)}, 0).for_seconds(60)), wait, "recover");
}

TEST_CASE("a leader whose own disk is blank is no leader") {
  World world = World(0, 3).blank({0}).run({1, 2}, voters(3), id(0));
  check_step(decide(world), wait, "is electing a leader");
  CHECK(decide(world).reason.find("recover") == std::string::npos);
  check_step(decide(world.for_seconds(60)), wait, "no quorum");
}

TEST_CASE("our old seat is removed through the leader, unless it answers") {
  World world(2, 3);
  const Step step = decide(world.run({0, 1}, voters(3), id(1)));
  check_step(step, remove);
  CHECK(step.member == id(2));
  CHECK(step.contact.client_url == pod(1).client_url);
  check_step(decide(world.run({2}, voters(3), id(1))), wait, "another process");
}

TEST_CASE("an add follows a removal without a survey only while every other member runs") {
  World whole = World(2, 3).run({0, 1}, voters(3), id(0));
  CHECK(may_add_without_survey(whole, id(2)));
  World one_down = World(4, 5).run({0, 1, 2}, voters(5), id(0));
  CHECK_FALSE(may_add_without_survey(one_down, id(4)));
}

TEST_CASE("a seat is ours by its whole name or URL") {
  World world(1, 11);
  check_step(decide(world.run({0, 10}, {voter(0), voter(10)}, id(0))), add_learner);
  MemberEntry by_name = voter(1);
  by_name.peer_urls = {"http://10.0.0.9:2380"};
  CHECK(decide(world.run({0, 10}, {voter(0), by_name, voter(10)}, id(0))).member == id(1));
}

TEST_CASE("a stale follower's list yields to the leader's") {
  World world(2, 3);
  world.with_join_ticket().run({0}, voters(2), id(0)).run({1}, two_and(unstarted(2)), 0);
  CHECK(decide(world).action != start_joiner);
}

TEST_CASE("a newcomer is a learner wherever every etcd knows of learners") {
  World world(2, 3);
  world.run({0, 1}, voters(2), id(0)).peer(0).cluster_version = {3, 0, 0};
  check_step(decide(world), add_learner);
  SECTION("not beside an older server") { world.peer(1).version = v33; }
  SECTION("not in an older cluster") { world.peer(1).cluster_version = {3, 3, 0}; }
  SECTION("not with an older etcd of its own") { world.version = v33; }
  check_step(decide(world), add_voter);
}

TEST_CASE("an etcd that is too old for the cluster takes no seat") {
  World world(2, 3);
  world.run({0, 1}, voters(2), id(0)).peer(0).cluster_version = {3, 5, 0};
  world.version = {3, 4, 23};
  check_step(decide(world), wait, "new release");
}

TEST_CASE("no seat is added before the cluster has decided its version") {
  World world(1, 3);
  world.run({0}, voters(1), id(0)).peer(0).cluster_version = {};
  check_step(decide(world), wait, "decide its version");
  world.peer(0).cluster_version = {3, 5, 0};
  check_step(decide(world), add_learner);
}

TEST_CASE("a learner's leader proves no quorum") {
  const std::vector<MemberEntry> members{voter(0), voter(1), learner(voter(2))};
  check_step(decide(World(3, 4).run({0}, members, 0).run({2}, members, id(0))), wait, "no quorum");
}

TEST_CASE("a voter that is down is named") {
  World world(3, 4);
  CHECK_THAT(decide(world.run({0, 1}, voters(3), id(0))).hint, Catch::Contains("remove " + pod(2).name));
  check_step(decide(world.run({0, 1}, voters(3), id(0), our_cluster, v33)), wait, "remove " + pod(2).name);
  check_step(decide(world.are({2}, Presence::unresolved)), wait, "does not resolve");
}

TEST_CASE("no voter is added while an endpoint lists one that the others do not") {
  World world = World(3, 4).run({0, 1}, voters(2), id(0), our_cluster, v33);
  check_step(decide(world), add_voter);
  world.peers.push_back({.source = Source::endpoint,
                         .url = pod(0).client_url,
                         .presence = Presence::etcd,
                         .cluster_id = our_cluster,
                         .members = {voter(0), voter(1), unstarted(2)}});
  check_step(decide(world), wait, "another member list");
}

TEST_CASE("only a voter waits for DNS to give its address, and not for ever") {
  World world(2, 3);
  world.name_published = false;
  check_step(decide(world.run({0, 1}, voters(2), id(0))), add_learner);
  check_step(decide(world.run({0, 1}, voters(2), id(0), our_cluster, v33).for_seconds(39)), wait, "DNS");
  check_step(decide(world.for_seconds(40)), add_voter);
}

TEST_CASE("a learner is cleared after a silent minute, and never while it answers") {
  World world(3, 4);
  const auto members = two_and(learner(voter(2)));
  check_step(decide(world.run({0, 1}, members, id(0)).for_seconds(59)), wait, "learner slot");
  CHECK(decide(world.for_seconds(60)).member == id(2));
  check_step(decide(world.run({2}, members, id(0)).for_seconds(600)), wait, "learner slot");
}

TEST_CASE("joiners take turns, with a bound") {
  check_step(decide(World(3, 5).run({0, 1, 2}, voters(3), id(0)).blank({4})), add_learner);
  World world(4, 5);
  check_step(decide(world.run({0, 1, 2}, voters(3), id(0)).blank({3}).for_seconds(14)), wait, "joins first");
  check_step(decide(world.for_seconds(15)), add_learner);
  check_step(decide(World(3, 5).run({0, 1, 2}, {voter(0), voter(1), voter(2), voter(4)}, id(0)).blank({4})), wait,
             "first");
}

TEST_CASE("no seat is added where etcd could reach no peer") {
  World world(0, 1);
  world.run({5}, {voter(5)}, id(5)).peer(5).source = Source::endpoint;
  world.peer(5).url = pod(5).client_url;
  check_step(decide(world), wait, "peer URL");
}

}  // namespace
}  // namespace entrypoint::test
