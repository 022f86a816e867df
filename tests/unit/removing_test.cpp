#include "core/removing.h"

#include <catch2/catch.hpp>

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

Situation of_three(Pods running, Id leader = id(0)) {
  return Situation(0, 3).with_data().run(running, voters(3), leader);
}

Step rejoin_in_turn(Facts facts) {
  facts.memory.has_turn = true;
  return decide_rejoin(facts);
}

Step remove_named(Facts facts, const std::string& name) {
  facts.memory.has_turn = true;
  Id target = 0;
  return decide_remove(facts, name, target);
}

TEST_CASE("remove finds a member by its whole name, pod name, host or ID") {
  const MemberEntry outside{
      .id = 7, .name = "boot", .peer_urls = {"http://10.0.0.1:2380"}, .client_urls = {"http://b:2379"}};
  const Situation facts = Situation(0, 3).with_data().run(
      {0, 1, 10}, {voter(0), voter(10), voter(1), outside, learner(unstarted(2))}, id(0));
  for (const std::string& name : {pod(1).name, std::string("etcd-1"), hex(id(1)), "00000000000000" + hex(id(1))}) {
    CHECK(action_of<RemoveMember>(remove_named(facts, name)).member == id(1));
  }
  CHECK(action_of<RemoveMember>(remove_named(facts, "etcd-2")).member == id(2));
  check_step<RemoveMember>(remove_named(facts, "10.0.0.1"));
  for (const char* name : {"etcd", "etcd-", "10", "boo", "etcd-1.etcd"}) {
    check_step<Refuse>(remove_named(facts, name));
  }
}

TEST_CASE("remove refuses a name that fits two members") {
  MemberEntry twin = voter(1);
  twin.id = 7;
  const Step step = remove_named(Situation(0, 3).with_data().run({0, 1}, {voter(0), voter(1), twin}, id(0)), "etcd-1");
  check_step<Refuse>(step, why::name_is_ambiguous);
}

TEST_CASE("remove is safe to repeat, and spares a member that has returned meanwhile") {
  check_step<Done>(remove_named(of_three({0, 1, 2}), "etcd-3"));
  check_step<Done>(remove_named(of_three({0, 1, 2}), "8e9e05c52164694d"));
  Id old_member = 7;
  check_step<Done>(decide_remove(of_three({0, 1, 2}), "etcd-2", old_member));
}

TEST_CASE("remove moves leadership first, and never costs the quorum") {
  check_step<MoveLeader>(remove_named(of_three({0, 1, 2}), "etcd-0"));
  check_step<RemoveMember>(remove_named(of_three({0, 1}), "etcd-2"));
  check_step<Wait>(remove_named(of_three({0, 1}), "etcd-1"), why::removal_costs_quorum);
  check_step<Wait>(remove_named(of_three({0}, 0), "etcd-3"), why::no_quorum);
  check_step<Wait>(remove_named(Situation(0, 2).with_data().run({0}, voters(2), id(0)), "etcd-1"), why::too_few_serve,
                   "1 of 2");
  check_step<Wait>(remove_named(Situation(0, 3), "etcd-1"), why::nobody_answers);
}

TEST_CASE("remove does without the handover of a leader that takes no calls") {
  Situation facts = of_three({0, 1, 2});
  facts.peer(0).client_url.clear();
  check_step<RemoveMember>(remove_named(facts, "etcd-0"));
}

TEST_CASE("prune frees a blank member's room only where it lacks that, beside a quorum") {
  Situation facts = Situation(2, 3).run({0, 1}, voters(2), id(0));
  check_step<Done>(decide_prune(facts, wal_file_size - 1));
  check_step<Refuse>(decide_prune(facts, wal_file_size));
  check_step<Refuse>(decide_prune(facts.run({0, 1}, voters(2), 0), 0));
}

TEST_CASE("among two clusters, remove acts only on this disk's") {
  Situation facts =
      Situation(2, 3).run({0}, {voter(0)}, id(0)).run({1}, {voter(1), learner(voter(2))}, id(1), other_cluster);
  check_step<Refuse>(remove_named(facts, "etcd-2"), why::two_leaders);
  facts.with_data().disk.cluster_id = other_cluster;
  CHECK(action_of<RemoveMember>(remove_named(facts, "etcd-2")).contact.client_url == pod(1).client_url);
}

TEST_CASE("rejoin needs a quorum without this member") {
  check_step<Submit<Request::rejoin>>(rejoin_in_turn(of_three({0, 1, 2})));
  check_step<Submit<Request::rejoin>>(rejoin_in_turn(of_three({1, 2}, id(1))));
  check_step<Refuse>(rejoin_in_turn(of_three({0, 1})));
  check_step<Refuse>(rejoin_in_turn(of_three({0, 1, 2}, 0)));
  check_step<Refuse>(rejoin_in_turn(of_three({})));
  check_step<Refuse>(rejoin_in_turn(Situation(0, 2).with_data().run({0, 1}, voters(2), id(1))), why::remove_instead,
                     "remove etcd-0");
  check_step<Submit<Request::rejoin>>(
      rejoin_in_turn(Situation(1, 2).with_data().run({0, 1}, {voter(0), learner(voter(1))}, id(0))));
}

TEST_CASE("rejoin depends on what the disk holds") {
  Situation facts = Situation(0, 3).run({1, 2}, voters(3), id(1));
  check_step<Done>(rejoin_in_turn(facts));
  facts.disk.content = Content::unreadable;
  check_step<Submit<Request::rejoin>>(rejoin_in_turn(facts));
  facts.disk.content = Content::staged;
  check_step<Refuse>(rejoin_in_turn(facts));
}

TEST_CASE("rejoin gives a lone cluster up for its rival") {
  const Situation facts =
      Situation(0, 2).with_data().run({0}, {voter(0)}, id(0)).run({1}, {voter(1)}, id(1), other_cluster);
  check_step<Submit<Request::rejoin>>(rejoin_in_turn(facts));
}

TEST_CASE("remove gives up at once only if no member takes its login") {
  const auto refuse_login = [](Peer& peer) {
    peer.heard.status = {};
    peer.heard.status_problem = {Cause::refused_login, "authentication failed"};
  };
  Situation facts = of_three({0, 1}, 0);
  facts.peer(0).heard.status.member_id = id(0);
  refuse_login(facts.peer(1));
  check_step<Wait>(remove_named(facts, "etcd-2"), why::electing);
  refuse_login(facts.peer(0));
  check_step<Refuse>(remove_named(facts, "etcd-2"), why::electing);
}

TEST_CASE("remove and rejoin take the turn first, at a member that stays") {
  const Situation facts = of_three({0, 1, 2});
  Id target = 0;
  CHECK(action_of<TakeTurn>(decide_remove(facts, "etcd-1", target)).contact.client_url == pod(0).client_url);
  CHECK(action_of<TakeTurn>(decide_rejoin(facts)).contact.client_url != pod(0).client_url);
}

}  // namespace
}  // namespace entrypoint::test
