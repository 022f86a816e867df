// The rows of a blank disk that sees a cluster.

#include "core/joining.h"

#include <set>

#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

MemberEntries two_and(const MemberEntry& third) { return {voter(0), voter(1), third}; }

TEST_CASE("etcd 3.3 is not started on its ticket while a listed name does not resolve") {
  Situation facts = Situation(3, 4).with_join_ticket().run({0, 1}, {voter(0), voter(1), voter(2), unstarted(3)}, id(0));
  facts.are({2}, Presence::unresolved).version = v35;
  check_step<StartJoiner>(decide_start(facts));
  facts.version = v33;
  check_step<Wait>(decide_start(facts), why::name_is_unresolved);
}

TEST_CASE("an unstarted member is taken only with its ticket") {
  Situation facts(2, 3);
  facts.run({0, 1}, two_and(learner(unstarted(2))), id(0));
  check_step<Wait>(decide_start(facts), why::namesake_may_be_starting);
  check_step<RemoveMember>(decide_start(facts.for_seconds(5)));
  const Step step = decide_start(facts.with_join_ticket());
  check_step<StartJoiner>(step);
  CHECK(action_of<StartJoiner>(step).member == id(2));
  CHECK(action_of<StartJoiner>(step).members.size() == 3);

  SECTION("of this cluster") { facts.disk.ticket->cluster_id = other_cluster; }
  SECTION("for this ID") { facts.disk.ticket->members[0].id = 7; }
  SECTION("if nobody has seen it start") { facts.peer(1).heard.list.members[2] = learner(voter(2)); }
  SECTION("at our URL") { facts.peer(0).heard.list.members[2].peer_urls = {"http://old:2380"}; }
  check_step<RemoveMember>(decide_start(facts.for_seconds(5)));
}

TEST_CASE("after `unhealthy cluster` the voters take turns, if all follow the leader and have its list") {
  Situation facts(3, 4);
  facts.run({0, 1, 2}, voters(3), id(0));
  const auto asked = [&] {
    std::set<std::string> urls;
    for (facts.memory.unhealthy_refusals = 1; facts.memory.unhealthy_refusals <= 3; ++facts.memory.unhealthy_refusals) {
      urls.insert(action_of<AddMember>(decide_start(facts)).contact.client_url);
    }
    return urls;
  };
  CHECK(asked().size() == 3);
  facts.peer(2).has_leader = false;
  CHECK(asked() == std::set{pod(0).client_url});
  facts.peer(2).has_leader = true;
  facts.peer(2).url = "http://10.0.0.2:2380";  // under its listed URL, another list would hold the add back
  facts.peer(2).heard.list.members.pop_back();
  CHECK(asked() == std::set{pod(0).client_url, pod(1).client_url});
}

TEST_CASE("a founder follows on its ticket, without a quorum") {
  Situation facts(1, 3);
  facts.run({0}, founding_ticket(3).members, 0);
  check_step<Wait>(decide_start(facts), why::no_quorum);
  facts.disk.ticket = founding_ticket(3);
  check_step<StartFounder>(decide_start(facts));
}

TEST_CASE("a joiner waits until every listed peer that answers lists it") {
  Situation facts(2, 3);
  facts.with_join_ticket().run({0}, two_and(learner(unstarted(2))), id(0));
  check_step<StartJoiner>(decide_start(facts));
  check_step<Wait>(decide_start(facts.run({1}, voters(2), id(0))), why::peer_has_stale_list, pod(1).peer_url);
  check_step<Wait>(decide_start(facts.run({1}, {}, 0)), why::peer_has_stale_list, pod(1).peer_url);
}

TEST_CASE("the second of two voters starts without a ticket, once that has stood for a while") {
  Situation facts(1, 2);
  check_step<Wait>(decide_start(facts.run({0}, {voter(0), unstarted(1)}, id(0)).for_seconds(60)), why::no_quorum);
  check_step<Wait>(decide_start(facts.run({0}, {voter(0), unstarted(1)}, 0).for_seconds(4)), why::no_quorum);
  check_step<StartJoiner>(decide_start(facts.for_seconds(5)));
  check_step<Wait>(decide_start(facts.run({0}, voters(2), 0).for_seconds(60)), why::bring_voters_back, "recover");
  check_step<Wait>(decide_start(facts.run({0}, {voter(0), unstarted(1), voter(2)}, 0).for_seconds(60)),
                   why::bring_voters_back, "recover");
}

TEST_CASE("a leader whose own disk is blank is no leader") {
  Situation facts = Situation(0, 3).blank({0}).run({1, 2}, voters(3), id(0));
  check_step<Wait>(decide_start(facts), why::electing);
  CHECK(say(decide_start(facts).reason).find("recover") == std::string::npos);
  check_step<Wait>(decide_start(facts.for_seconds(60)), why::no_quorum);
}

TEST_CASE("our old member is removed through the leader, unless it answers") {
  Situation facts(2, 3);
  const Step step = decide_start(facts.run({0, 1}, voters(3), id(1)));
  check_step<RemoveMember>(step);
  CHECK(action_of<RemoveMember>(step).member == id(2));
  CHECK(action_of<RemoveMember>(step).contact.client_url == pod(1).client_url);
  check_step<Wait>(decide_start(facts.run({2}, voters(3), id(1))), why::namesake_is_member);
}

TEST_CASE("an add follows a removal without a survey only while every other member runs") {
  Situation whole = Situation(2, 3).run({0, 1}, voters(3), id(0));
  CHECK(add_without_survey(whole, id(2)));
  Situation one_down = Situation(4, 5).run({0, 1, 2}, voters(5), id(0));
  CHECK_FALSE(add_without_survey(one_down, id(4)));
}

TEST_CASE("a member is ours by its whole name or URL") {
  Situation facts(1, 11);
  check_step<AddLearner>(decide_start(facts.run({0, 10}, {voter(0), voter(10)}, id(0))));
  MemberEntry by_name = voter(1);
  by_name.peer_urls = {"http://10.0.0.9:2380"};
  CHECK(action_of<RemoveMember>(decide_start(facts.run({0, 10}, {voter(0), by_name, voter(10)}, id(0)))).member ==
        id(1));
}

TEST_CASE("a stale follower's list yields to the leader's") {
  Situation facts(2, 3);
  facts.with_join_ticket().run({0}, voters(2), id(0)).run({1}, two_and(unstarted(2)), 0);
  CHECK_FALSE(decide_start(facts).is<StartJoiner>());
}

TEST_CASE("a newcomer is a learner wherever every etcd knows of learners") {
  Situation facts(2, 3);
  facts.run({0, 1}, voters(2), id(0)).peer(0).heard.versions.cluster = {3, 0, 0};
  check_step<AddLearner>(decide_start(facts));
  SECTION("not beside an older server") { facts.peer(1).heard.versions.server = v33; }
  SECTION("not in an older cluster") { facts.peer(1).heard.versions.cluster = {3, 3, 0}; }
  SECTION("not with an older etcd of its own") { facts.version = v33; }
  check_step<AddVoter>(decide_start(facts));
}

TEST_CASE("an etcd that is too old for the cluster is not added") {
  Situation facts(2, 3);
  facts.run({0, 1}, voters(2), id(0)).peer(0).heard.versions.cluster = {3, 5, 0};
  facts.version = {3, 4, 23};
  check_step<Wait>(decide_start(facts), why::too_old_to_join);
}

TEST_CASE("no member is added before the cluster has decided its version") {
  Situation facts(1, 3);
  facts.run({0}, voters(1), id(0)).peer(0).heard.versions.cluster = {};
  check_step<Wait>(decide_start(facts), why::cluster_has_no_version);
  facts.peer(0).heard.versions.cluster = {3, 5, 0};
  check_step<AddLearner>(decide_start(facts));
}

TEST_CASE("a learner's leader proves no quorum") {
  const MemberEntries members{voter(0), voter(1), learner(voter(2))};
  check_step<Wait>(decide_start(Situation(3, 4).run({0}, members, 0).run({2}, members, id(0))), why::no_quorum);
}

TEST_CASE("a voter that is down is named") {
  Situation facts(3, 4);
  const Step add = decide_start(facts.run({0, 1}, voters(3), id(0)));
  CHECK_THAT(say(advice_after_refusal(facts, add.action, Cause::unhealthy_cluster)),
             Catch::Contains("remove " + pod(2).name));
  check_step<Wait>(decide_start(facts.run({0, 1}, voters(3), id(0), our_cluster, v33)), why::voter_is_down,
                   "remove " + pod(2).name);
  check_step<Wait>(decide_start(facts.are({2}, Presence::unresolved)), why::name_is_unresolved);
}

TEST_CASE("no voter is added while an endpoint lists one that the others do not") {
  Situation facts = Situation(3, 4).run({0, 1}, voters(2), id(0), our_cluster, v33);
  check_step<AddVoter>(decide_start(facts));
  facts.peers.push_back(
      {.source = Source::endpoint,
       .url = pod(0).client_url,
       .heard = {.list = {.cluster_id = our_cluster, .members = {voter(0), voter(1), unstarted(2)}}}});
  conclude(facts.peers.back());
  check_step<Wait>(decide_start(facts), why::endpoint_has_stale_list);
}

TEST_CASE("only a voter waits for DNS to give its address, and not for ever") {
  Situation facts(2, 3);
  facts.name_published = false;
  check_step<AddLearner>(decide_start(facts.run({0, 1}, voters(2), id(0))));
  check_step<Wait>(decide_start(facts.run({0, 1}, voters(2), id(0), our_cluster, v33).for_seconds(39)),
                   why::name_is_unpublished);
  check_step<AddVoter>(decide_start(facts.for_seconds(40)));
}

TEST_CASE("a learner is cleared after a silent minute, and never while it answers") {
  Situation facts(3, 4);
  const auto members = two_and(learner(voter(2)));
  check_step<Wait>(decide_start(facts.run({0, 1}, members, id(0)).for_seconds(59)), why::learner_slot_is_taken);
  CHECK(action_of<RemoveMember>(decide_start(facts.for_seconds(60))).member == id(2));
  check_step<Wait>(decide_start(facts.run({2}, members, id(0)).for_seconds(600)), why::learner_slot_is_taken);
}

TEST_CASE("joiners take turns, with a bound") {
  check_step<AddLearner>(decide_start(Situation(3, 5).run({0, 1, 2}, voters(3), id(0)).blank({4})));
  Situation facts(4, 5);
  check_step<Wait>(decide_start(facts.run({0, 1, 2}, voters(3), id(0)).blank({3}).for_seconds(14)),
                   why::another_joins_first);
  check_step<AddLearner>(decide_start(facts.for_seconds(15)));
  check_step<Wait>(
      decide_start(Situation(3, 5).run({0, 1, 2}, {voter(0), voter(1), voter(2), voter(4)}, id(0)).blank({4})),
      why::another_joins_first);
}

TEST_CASE("no member is added where etcd could reach no peer") {
  Situation facts(0, 1);
  facts.run({5}, {voter(5)}, id(5)).peer(5).source = Source::endpoint;
  facts.peer(5).url = pod(5).client_url;
  check_step<Wait>(decide_start(facts), why::no_peer_port_answers);
}

}  // namespace
}  // namespace entrypoint::test
