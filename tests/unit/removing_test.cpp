#include "core/removing.h"

#include <catch2/catch.hpp>

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using Catch::Contains;

World of_three(Pods running, Id leader = id(0)) { return World(0, 3).with_data().run(running, voters(3), leader); }

Step remove_named(const Facts& facts, const std::string& name) {
  Id target = 0;
  return decide_remove(facts, name, target);
}

TEST_CASE("remove finds a member by its whole name, pod name, host or ID") {
  const MemberEntry outside{.id = 7, .name = "boot", .peer_urls = {"http://10.0.0.1:2380"}, .client_urls = {"http://b:2379"}};
  const World world =
      World(0, 3).with_data().run({0, 1, 10}, {voter(0), voter(10), voter(1), outside, learner(unstarted(2))}, id(0));
  for (const std::string& name : {pod(1).name, std::string("etcd-1"), hex(id(1)), "00000000000000" + hex(id(1))}) {
    CHECK(remove_named(world, name).member == id(1));
  }
  CHECK(remove_named(world, "etcd-2").member == id(2));
  CHECK(remove_named(world, "10.0.0.1").action == Action::remove);
  for (const char* name : {"etcd", "etcd-", "10", "boo", "etcd-1.etcd"}) {
    CHECK(remove_named(world, name).action == Action::refuse);
  }
}

TEST_CASE("remove refuses a name that fits two seats") {
  MemberEntry twin = voter(1);
  twin.id = 7;
  const Step step = remove_named(World(0, 3).with_data().run({0, 1}, {voter(0), voter(1), twin}, id(0)), "etcd-1");
  CHECK(step.action == Action::refuse);
  CHECK_THAT(step.reason, Contains("give an ID"));
}

TEST_CASE("remove is safe to repeat, and spares a member that has returned meanwhile") {
  CHECK(remove_named(of_three({0, 1, 2}), "etcd-3").action == Action::done);
  CHECK(remove_named(of_three({0, 1, 2}), "8e9e05c52164694d").action == Action::done);
  Id old_entry = 7;
  CHECK(decide_remove(of_three({0, 1, 2}), "etcd-2", old_entry).action == Action::done);
}

TEST_CASE("remove moves leadership first, and never costs the quorum") {
  CHECK(remove_named(of_three({0, 1, 2}), "etcd-0").action == Action::hand_over);
  CHECK(remove_named(of_three({0, 1}), "etcd-2").action == Action::remove);
  CHECK_THAT(remove_named(of_three({0, 1}), "etcd-1").reason, Contains("would cost the quorum"));
  CHECK_THAT(remove_named(of_three({0}, 0), "etcd-3").reason, Contains("has no quorum"));
  CHECK_THAT(remove_named(World(0, 2).with_data().run({0}, voters(2), id(0)), "etcd-1").reason,
             Contains("1 of 2 voters answer"));
  CHECK_THAT(remove_named(World(0, 3), "etcd-1").reason, Contains("no cluster answers"));
}

TEST_CASE("remove does without the handover of a leader that takes no calls") {
  World world = of_three({0, 1, 2});
  world.peer(0).client_url.clear();
  check_step(remove_named(world, "etcd-0"), Action::remove);
}

TEST_CASE("prune frees a blank member's room only where it lacks that, beside a quorum") {
  World world = World(2, 3).run({0, 1}, voters(2), id(0));
  check_step(decide_prune(world, wal_file_size - 1), Action::done);
  check_step(decide_prune(world, wal_file_size), Action::refuse);
  check_step(decide_prune(world.run({0, 1}, voters(2), 0), 0), Action::refuse);
}

TEST_CASE("among two clusters, remove acts only on this disk's") {
  World world = World(2, 3).run({0}, {voter(0)}, id(0)).run({1}, {voter(1), learner(voter(2))}, id(1), other_cluster);
  CHECK_THAT(remove_named(world, "etcd-2").reason, Contains("two clusters"));
  world.with_data().disk.cluster_id = other_cluster;
  CHECK(remove_named(world, "etcd-2").contact.client_url == pod(1).client_url);
}

TEST_CASE("rejoin needs a quorum without this member") {
  CHECK(decide_rejoin(of_three({0, 1, 2})).action == Action::set_aside);
  CHECK(decide_rejoin(of_three({1, 2}, id(1))).action == Action::set_aside);
  CHECK(decide_rejoin(of_three({0, 1})).action == Action::refuse);
  CHECK(decide_rejoin(of_three({0, 1, 2}, 0)).action == Action::refuse);
  CHECK(decide_rejoin(of_three({})).action == Action::refuse);
  CHECK_THAT(decide_rejoin(World(0, 2).with_data().run({0, 1}, voters(2), id(1))).reason, Contains("remove etcd-0"));
  CHECK(decide_rejoin(World(1, 2).with_data().run({0, 1}, {voter(0), learner(voter(1))}, id(0))).action ==
        Action::set_aside);
}

TEST_CASE("rejoin looks at the disk") {
  World world = World(0, 3).run({1, 2}, voters(3), id(1));
  CHECK(decide_rejoin(world).action == Action::done);
  world.disk.content = Content::unreadable;
  CHECK(decide_rejoin(world).action == Action::set_aside);
  world.disk.content = Content::staged;
  CHECK(decide_rejoin(world).action == Action::refuse);
}

TEST_CASE("rejoin gives a lone cluster up for its rival") {
  const World world = World(0, 2).with_data().run({0}, {voter(0)}, id(0)).run({1}, {voter(1)}, id(1), other_cluster);
  CHECK(decide_rejoin(world).action == Action::set_aside);
}

}  // namespace
}  // namespace entrypoint::test
