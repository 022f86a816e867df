#include "core/reconciling.h"

#include <catch2/catch.hpp>

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

// Pod 0 leads.
World leading(std::size_t size, Pods running, const std::vector<MemberEntry>& members) {
  return World(0, size).with_data().run(running, members, id(0)).for_seconds(0);
}

std::pair<Action, Id> next(const Facts& facts, SizeFrom size_from = SizeFrom::statefulset) {
  const Step step = decide_reconcile(facts, size_from);
  return {step.action, step.member};
}

const std::pair<Action, Id> nothing{Action::done, 0};
const std::pair<Action, Id> waits{Action::wait, 0};
std::pair<Action, Id> removes(std::size_t ordinal) { return {Action::remove, id(ordinal)}; }

TEST_CASE("reconcile removes seats past the size, dead ones first and its own last") {
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(5))) == removes(4));
  CHECK(next(leading(3, {0, 1, 2, 4}, voters(5))) == removes(3));
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4))) == removes(3));
  CHECK(next(World(3, 3).with_data().run({0, 1, 2, 3, 4}, voters(5), id(3))) == removes(4));
  CHECK(next(World(3, 3).with_data().run({0, 1, 2, 3}, voters(4), id(3))) == std::pair(Action::hand_over, id(0)));
}

TEST_CASE("reconcile changes nothing without the lead, a size or a margin") {
  CHECK(next(World(1, 3).with_data().run({0, 1, 2}, voters(4), id(0))) == nothing);
  CHECK(next(World(0, 3).with_data().run({0, 1}, voters(4), 0)) == waits);
  CHECK(next(World(0, 3).run({1, 2, 3}, voters(4), id(1))) == waits);
  CHECK(next(leading(3, {0, 1}, voters(3)).for_seconds(3600)) == nothing);
  CHECK(next(leading(0, {0, 1, 2}, voters(3))) == nothing);
  CHECK(next(leading(2, {0, 2}, voters(3))) == waits);

  World world = leading(0, {0, 1, 2}, voters(4));
  world.sizing = Sizing::unset;
  CHECK(next(world) == nothing);
  world.sizing = Sizing::unanswered;
  CHECK(next(world) == waits);
}

TEST_CASE("reconcile yields to a newer leader than itself") {
  World world = leading(3, {0}, voters(4)).run({1, 2}, voters(4), id(1));
  world.peer(1).term = 2;
  CHECK(next(world) == nothing);
}

TEST_CASE("only a pod of this StatefulSet can be unwanted") {
  const World world(0, 3);
  const auto at = [](const std::string& name, const std::string& host) {
    return MemberEntry{.id = 1, .name = name, .peer_urls = {"https://" + host + ":7001"}};
  };
  CHECK(is_unwanted(world, voter(10)));
  CHECK(is_unwanted(world, unstarted(3)));
  CHECK(is_unwanted(world, at(pod(3).name, "10.0.0.3")));
  CHECK(is_unwanted(world, at("etcd-3", pod(3).name)));
  CHECK_FALSE(is_unwanted(world, at("etcd-2", pod(2).name)));
  CHECK_FALSE(is_unwanted(world, at(pod(3).name, pod(2).name)));
  for (const char* host : {"boot.etcd.demo.svc.cluster.local", "etcd-old-7.etcd.demo.svc.cluster.local",
                           "etcd-7b.etcd.demo.svc.cluster.local", "etcd-7.etcd.other.svc.cluster.local", "etcd-7"}) {
    CHECK_FALSE(is_unwanted(world, at(host, host)));
  }
}

TEST_CASE("a size from the settings may lag behind a scale-up") {
  CHECK(next(leading(3, {0, 1, 2}, voters(4)), SizeFrom::settings) == removes(3));
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4)).for_seconds(179), SizeFrom::settings) == waits);
  CHECK(next(leading(3, {0, 1, 2, 3}, voters(4)).for_seconds(180), SizeFrom::settings) == removes(3));
  CHECK(next(leading(1, {0}, {voter(0), learner(unstarted(1))}), SizeFrom::settings) == waits);

  SECTION("so a seat that has just come is spared even if it is silent, as while DNS lags") {
    Stopwatches stopwatches;
    World before = leading(3, {0, 1, 2}, voters(3));
    World after = leading(3, {0, 1, 2}, voters(4));
    stopwatches.measure(before, 0s);
    stopwatches.measure(after, 5s);
    CHECK(next(after, SizeFrom::settings) == waits);
    stopwatches.measure(after, 5s + settings_lag);
    CHECK(next(after, SizeFrom::settings) == removes(3));
  }
}

TEST_CASE("reconcile clears a seat that has not started within 60 s") {
  const std::vector members{voter(0), voter(1), learner(unstarted(2))};
  CHECK(next(leading(3, {0, 1}, members).for_seconds(59)) == waits);
  CHECK(next(leading(3, {0, 1}, members).for_seconds(60)) == removes(2));
  CHECK(next(leading(3, {0, 1, 2}, members).for_seconds(600)) == nothing);  // it is fetching a snapshot
  CHECK(next(leading(1, {0}, {voter(0), learner({.id = 1, .peer_urls = {"http://outside:2380"}})}).for_seconds(600)) ==
        nothing);
}

TEST_CASE("reconcile promotes a learner only if it runs and is wanted") {
  const std::vector members{voter(0), voter(1), learner(voter(2))};
  CHECK(next(leading(3, {0, 1, 2}, members)) == std::pair(Action::promote, id(2)));
  CHECK(next(leading(3, {0, 1}, members)) == nothing);
  CHECK(next(leading(2, {0, 1, 2}, members)) == removes(2));
}

TEST_CASE("a seat that must wait does not hold up the others") {
  CHECK(next(leading(3, {0, 1, 2}, {voter(0), voter(1), unstarted(3), learner(voter(2))}), SizeFrom::settings) ==
        std::pair(Action::promote, id(2)));
}

TEST_CASE("reconcile refuses beside a second cluster") {
  const World world = leading(2, {0, 2}, {voter(0), voter(2)}).run({1}, {voter(1)}, id(1), other_cluster);
  const Step step = decide_reconcile(world, SizeFrom::statefulset);
  CHECK(step.action == Action::refuse);
  CHECK_THAT(step.reason, Contains("TWO CLUSTERS") && Contains("c1") && Contains("c2"));
  CHECK_FALSE(is_calm(world));
}

TEST_CASE("reconcile drops a request to recover once its member has a leader again") {
  World world = World(1, 3).with_data().run({1}, voters(3), 0);
  world.disk.request = Request::recover;
  CHECK(next(world) == waits);
  CHECK(next(world.run({0, 1, 2}, voters(3), id(0))).first == Action::drop_request);
  CHECK_FALSE(is_calm(world));
}

TEST_CASE("a glance is calm only where every seat is a wanted voter that answers") {
  CHECK(is_calm(leading(3, {0, 1, 2}, voters(3))));
  CHECK_FALSE(is_calm(leading(3, {0, 1}, voters(3))));
  CHECK_FALSE(is_calm(leading(2, {0, 1, 2}, voters(3))));
  CHECK_FALSE(is_calm(leading(2, {0, 1}, {voter(0), learner(voter(1))})));
  CHECK_FALSE(is_calm(World(0, 3).with_data().run({0, 1, 2}, voters(3), 0)));
  CHECK_FALSE(is_calm(World(0, 3).with_data()));
}

TEST_CASE("a refused login is said, not taken for being a follower") {
  World world(0, 1);
  world.with_data().run({0}, voters(1), id(0)).peer(0).leader = 0;
  world.peer(0).error = "authentication failed";
  CHECK_THAT(decide_reconcile(world, SizeFrom::statefulset).reason, Catch::Contains("authentication failed"));
}

}  // namespace
}  // namespace entrypoint::test
