#include "core/reconciling.h"

#include <catch2/catch.hpp>

#include "core/leaving.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

// Pod 0 leads.
Situation leading(std::size_t size, Pods running, const MemberEntries& members) {
  return Situation(0, size).with_data().run(running, members, id(0)).for_seconds(0);
}

// The action in words, with the member that it is about.
std::string next(Facts facts, SizeFrom size_from = SizeFrom::statefulset) {
  facts.size_from = size_from;
  return say(decide_reconcile(facts).action);
}

const std::string nothing = say(Done{});
const std::string waits = say(Wait{});
std::string removes(std::size_t ordinal) { return say(RemoveMember{id(ordinal)}); }

TEST_CASE("reconcile removes members past the size, dead ones first and its own last") {
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(5))) == removes(4));
  CHECK(next(leading(3, {0, 1, 2, 4}, voters(5))) == removes(3));
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4))) == removes(3));
  CHECK(next(Situation(3, 3).with_data().run({0, 1, 2, 3, 4}, voters(5), id(3))) == removes(4));
  CHECK(next(Situation(3, 3).with_data().run({0, 1, 2, 3}, voters(4), id(3))) == say(MoveLeader{id(0)}));
}

TEST_CASE("reconcile changes nothing without the lead, a size or a margin") {
  CHECK(next(Situation(1, 3).with_data().run({0, 1, 2}, voters(4), id(0))) == nothing);
  CHECK(next(Situation(0, 3).with_data().run({0, 1}, voters(4), 0)) == waits);
  CHECK(next(Situation(0, 3).run({1, 2, 3}, voters(4), id(1))) == waits);
  CHECK(next(leading(3, {0, 1}, voters(3)).for_seconds(3600)) == nothing);
  CHECK(next(leading(0, {0, 1, 2}, voters(3))) == nothing);
  CHECK(next(leading(2, {0, 2}, voters(3))) == waits);

  Situation facts = leading(0, {0, 1, 2}, voters(4));
  facts.sizing = Sizing::unset;
  CHECK(next(facts) == nothing);
  facts.sizing = Sizing::unanswered;
  CHECK(next(facts) == waits);
}

TEST_CASE("reconcile yields to a newer leader than itself") {
  Situation facts = leading(3, {0}, voters(4)).run({1, 2}, voters(4), id(1));
  facts.peer(1).status.term = 2;
  CHECK(next(facts) == nothing);
}

TEST_CASE("only a pod of this StatefulSet can be unwanted") {
  const Situation facts(0, 3);
  const auto at = [](const std::string& name, const std::string& host) {
    return MemberEntry{.id = 1, .name = name, .peer_urls = {"https://" + host + ":7001"}};
  };
  CHECK(is_unwanted(facts, voter(10)));
  CHECK(is_unwanted(facts, unstarted(3)));
  CHECK(is_unwanted(facts, at(pod(3).name, "10.0.0.3")));
  CHECK(is_unwanted(facts, at("etcd-3", pod(3).name)));
  CHECK_FALSE(is_unwanted(facts, at("etcd-2", pod(2).name)));
  CHECK_FALSE(is_unwanted(facts, at(pod(3).name, pod(2).name)));
  for (const char* host : {"boot.etcd.demo.svc.cluster.local", "etcd-old-7.etcd.demo.svc.cluster.local",
                           "etcd-7b.etcd.demo.svc.cluster.local", "etcd-7.etcd.other.svc.cluster.local", "etcd-7"}) {
    CHECK_FALSE(is_unwanted(facts, at(host, host)));
  }
}

TEST_CASE("a size from the settings may lag behind a scale-up") {
  CHECK(next(leading(3, {0, 1, 2}, voters(4)), SizeFrom::settings) == removes(3));
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4)).for_seconds(179), SizeFrom::settings) == waits);
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4)).for_seconds(180), SizeFrom::settings) == removes(3));
  CHECK(next(leading(1, {0}, {voter(0), learner(unstarted(1))}), SizeFrom::settings) == waits);

  SECTION("so a member that has just come is spared even if it is silent, as while DNS lags") {
    Stopwatches stopwatches;
    Situation before = leading(3, {0, 1, 2}, voters(3));
    Situation after = leading(3, {0, 1, 2}, voters(4));
    stopwatches.measure(before, 0s);
    stopwatches.measure(after, 5s);
    CHECK(next(after, SizeFrom::settings) == waits);
    stopwatches.measure(after, 5s + settings_lag);
    CHECK(next(after, SizeFrom::settings) == removes(3));
  }
}

TEST_CASE("reconcile clears a member that has not started within 60 s") {
  const std::vector members{voter(0), voter(1), learner(unstarted(2))};
  CHECK(next(leading(3, {0, 1}, members).for_seconds(59)) == waits);
  CHECK(next(leading(3, {0, 1}, members).for_seconds(60)) == removes(2));
  CHECK(next(leading(3, {0, 1, 2}, members).for_seconds(600)) == nothing);  // it is fetching a snapshot
  CHECK(next(leading(1, {0}, {voter(0), learner({.id = 1, .peer_urls = {"http://outside:2380"}})}).for_seconds(600)) ==
        nothing);
}

TEST_CASE("reconcile promotes a learner only if it runs and is wanted") {
  const std::vector members{voter(0), voter(1), learner(voter(2))};
  CHECK(next(leading(3, {0, 1, 2}, members)) == say(PromoteLearner{id(2)}));
  CHECK(next(leading(3, {0, 1}, members)) == nothing);
  CHECK(next(leading(2, {0, 1, 2}, members)) == removes(2));
}

TEST_CASE("a member that must wait does not hold up the others") {
  CHECK(next(leading(3, {0, 1, 2}, {voter(0), voter(1), unstarted(3), learner(voter(2))}), SizeFrom::settings) ==
        say(PromoteLearner{id(2)}));
}

TEST_CASE("reconcile refuses beside a second cluster") {
  const Situation facts = leading(2, {0, 2}, {voter(0), voter(2)}).run({1}, {voter(1)}, id(1), other_cluster);
  const Step step = decide_reconcile(facts);
  check_step<Refuse>(step);
  CHECK(step.reason == why::two_clusters(our_cluster, other_cluster));
  CHECK_FALSE(is_calm(facts));
}

TEST_CASE("reconcile drops a request to recover once its member has a leader again") {
  Situation facts = Situation(1, 3).with_data().run({1}, voters(3), 0);
  facts.disk.request = Request::recover;
  CHECK(next(facts) == waits);
  CHECK(next(facts.run({0, 1, 2}, voters(3), id(0))) == say(DropRequest{}));
  CHECK_FALSE(is_calm(facts));
}

TEST_CASE("a cheap survey is calm only where every member is a wanted voter that answers") {
  CHECK(is_calm(leading(3, {0, 1, 2}, voters(3))));
  CHECK_FALSE(is_calm(leading(3, {0, 1}, voters(3))));
  CHECK_FALSE(is_calm(leading(2, {0, 1, 2}, voters(3))));
  CHECK_FALSE(is_calm(leading(2, {0, 1}, {voter(0), learner(voter(1))})));
  CHECK_FALSE(is_calm(Situation(0, 3).with_data().run({0, 1, 2}, voters(3), 0)));
  CHECK_FALSE(is_calm(Situation(0, 3).with_data()));
}

TEST_CASE("a refused login is said, not taken for being a follower") {
  Situation facts(0, 1);
  facts.with_data().run({0}, voters(1), id(0)).peer(0).status.leader = 0;
  facts.peer(0).error = why::quoted("authentication failed");
  check_step<Wait>(decide_reconcile(facts), why::leader_is_unknown, "authentication failed");
}

TEST_CASE("the leader switches auth on, once for each cluster and only if the settings ask for it") {
  Situation facts = leading(3, {0, 1, 2}, voters(3));
  check_step<Done>(decide_reconcile(facts));
  facts.enables_auth = true;
  CHECK(action_of<EnableAuth>(decide_reconcile(facts)).contact.client_url == pod(0).client_url);
  facts.memory.auth_is_on_in = our_cluster;
  check_step<Done>(decide_reconcile(facts));
  facts.memory.auth_is_on_in = other_cluster;
  check_step<EnableAuth>(decide_reconcile(facts), why::auth_is_wanted);
  check_step<Wait>(decide_reconcile(facts.run({0, 1, 2}, voters(3), id(1))), why::auth_is_off);
  for (Peer& peer : facts.peers) peer.client_url.clear();
  check_step<Wait>(decide_reconcile(facts), why::no_voter_takes_calls);
  check_step<Wait>(decide_reconcile(facts.run({0}, voters(3), 0).blank({1, 2})), why::no_quorum);
}

TEST_CASE("trouble with auth does not hold the member list up, nor the reverse") {
  Situation facts = leading(3, {0, 1}, {voter(0), voter(1), learner(unstarted(2))});
  check_step<Wait>(decide_reconcile(facts), why::has_not_started);
  facts.enables_auth = true;
  check_step<EnableAuth>(decide_reconcile(facts));
  facts.auth_problem = "permission denied";
  check_step<RemoveMember>(decide_reconcile(facts.for_seconds(60)), why::never_started);
  check_step<Wait>(decide_reconcile(facts.run({0, 1, 2}, voters(3), id(0))), why::cannot_enable_auth,
                   "permission denied");
}

TEST_CASE("reconcile asks for a recovery only as the sole survivor, and only if the settings allow it") {
  Situation facts = Situation(0, 3).with_automatic_recovery().with_data().run({0}, voters(3), 0).blank({1, 2});
  check_step<Wait>(decide_reconcile(facts.for_seconds(9)), why::no_quorum);
  check_step<Submit<Request::recover>>(decide_reconcile(facts.for_seconds(10)), why::sole_survivor);
  const ReasonKind* expected = &why::no_quorum;
  SECTION("not without the setting") { facts.recovers_unasked = false; }
  SECTION("not if the size came after the survey") { facts.size_came_first = false; }
  SECTION("not without the size") { facts.sizing = Sizing::unanswered; }
  SECTION("not beside a silent voter") { facts.are({2}, Presence::silent); }
  SECTION("not beside a voter that waits with data") { facts.hold({2}, {some_data(), our_cluster, id(2)}); }
  SECTION("not over another request") { facts.disk.request = Request::rejoin; }
  SECTION("not after a failure") {
    facts.disk.recovery_failed = true;
    expected = &why::recovery_is_not_repeated;
  }
  check_step<Wait>(decide_reconcile(facts.for_seconds(600)), *expected);
}

TEST_CASE("reconcile removes nobody by a size that is older than the member list") {
  Situation facts = leading(3, {0, 1, 2, 3}, voters(4)).with_automatic_recovery();
  check_step<Wait>(decide_reconcile(facts), why::leader_is_back);
}

TEST_CASE("reconcile forgets a failed recovery once its member has a leader again") {
  Situation facts = leading(3, {0, 1, 2}, voters(3));
  facts.disk.recovery_failed = true;
  CHECK_FALSE(is_calm(facts));
  check_step<DropRequest>(decide_reconcile(facts), why::failed_recovery_is_moot);
}

}  // namespace
}  // namespace entrypoint::test
