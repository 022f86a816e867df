// Copied, swapped and moved volumes.

#include "core/ownership.h"

#include "core/health.h"
#include "core/removing.h"
#include "core/running.h"
#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

// Under another namespace.
MemberEntry moved(MemberEntry entry) {
  for (std::string* text : {&entry.name, &entry.peer_urls.front(), &entry.client_urls.front()}) {
    text->replace(text->find("demo"), 4, "gone");
  }
  return entry;
}

Situation& with_data_of(Situation& facts, std::size_t n, const MemberEntries& members, bool has_last_start = true) {
  facts.with_data().disk.member_id = id(n);
  facts.disk.database = Database{.members = members, .applied = 10};
  const MemberEntry& entry = *entry_with_id(members, id(n));
  if (has_last_start) facts.disk.last_start = LastStart{id(n), entry.name, entry.peer_urls.front()};
  return facts;
}

TEST_CASE("another wanted member's data never starts, and is set aside only beside its original with a quorum") {
  Situation facts(3, 4);
  with_data_of(facts, 1, voters(3), GENERATE(true, false));
  CHECK_FALSE(is_plain_restart(facts));
  check_step<Wait>(decide_start(facts.for_seconds(3600)), pod(1).name);
  check_step<Wait>(decide_start(facts.run({0, 2}, voters(3), id(0))), why::volume_is_misplaced, "rejoin");
  check_step<Wait>(decide_start(facts.run({0, 1, 2}, voters(3), 0)));
  check_step<SetAside>(decide_start(facts.run({0, 1, 2}, voters(3), id(0))), why::copy_is_spare, pod(1).name);
  facts.peer(1).status.term = 2;
  facts.peer(1).status.index = 9;
  check_step<Wait>(decide_start(facts));
}

TEST_CASE("a pod of this StatefulSet owns its data even past the wanted size, or while that is unknown") {
  Situation facts(0, 1);
  CHECK(owner_of(with_data_of(facts, 2, voters(3))) == Owner::another);
  facts.wanted.clear();
  facts.sizing = Sizing::unanswered;
  check_step<Wait>(decide_start(facts), pod(2).name);
}

TEST_CASE("the last start outweighs a list that a copy has changed") {
  auto members = voters(3);
  Situation facts(1, 4);
  with_data_of(facts, 1, members);
  members[1] = {id(1), pod(3).name, {pod(3).peer_url}, {pod(3).client_url}};
  facts.disk.database->members = members;
  check_step<Restart>(decide_start(facts));
  facts.run({3}, members, id(0)).peer(3).member_id = id(1);
  check_step<Wait>(decide_start(facts), why::our_member_runs_elsewhere, pod(3).peer_url);
}

TEST_CASE("a member keeps its own data under a new port, and a stranger's data is taken over") {
  auto members = voters(3);
  SECTION("a new port") { members[1].peer_urls = {"http://" + pod(1).name + ":2480"}; }
  SECTION("a stranger") { members[1] = {id(1), "old", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}}; }
  Situation facts(1, 3);
  check_step<Restart>(decide_start(with_data_of(facts, 1, members, false).run({0, 2}, members, id(0))));
}

TEST_CASE("of a sole stranger's copies, only the first starts, once it has heard all others") {
  const MemberEntries members{{id(7), "old", {"http://10.0.0.1:2380"}, {"http://10.0.0.1:2379"}}};
  const Holding copy{some_data(), our_cluster, id(7)};
  Situation first(0, 2);
  check_step<Wait>(decide_start(with_data_of(first, 7, members)), why::another_may_have_a_copy);
  check_step<Restart>(decide_start(first.hold({1}, copy)));
  Situation second(1, 2);
  check_step<Wait>(decide_start(with_data_of(second, 7, members).hold({0}, copy)), why::another_keeps_the_copy);
}

TEST_CASE("rejoin on a swapped volume counts both members that will go") {
  Situation of_three(1, 3);
  with_data_of(of_three, 2, voters(3)).run({0, 2}, voters(3), id(0));
  of_three.peer(2).member_id = id(1);
  check_step<Refuse>(decide_rejoin(of_three), why::volume_is_anothers);
  Situation of_five(3, 5);
  check_step<Submit<Request::rejoin>>(
      decide_rejoin(with_data_of(of_five, 4, voters(5)).run({0, 1, 2}, voters(5), id(0))));
}

TEST_CASE("a copy that runs is not ready, takes no peer URL, and makes the cluster unhealthy") {
  Situation facts(3, 4);
  with_data_of(facts, 1, voters(3)).run({0, 1, 2, 3}, voters(3), id(0)).peer(3).member_id = id(1);
  for (Peer& peer : facts.peers) peer.status.term = 2;
  check_step<Wait>(decide_promotion(facts), why::runs_twice, pod(1).peer_url);
  check_step<Wait>(decide_readiness(facts));
  CHECK(assess(facts, {}).problems.at(0).code == "duplicate_member");
}

TEST_CASE("data that has lost all addresses waits, and gives way only to its successor") {
  const std::vector old{moved(voter(0)), moved(voter(1)), moved(voter(2))};
  Situation facts(1, 3);
  check_step<Wait>(decide_start(with_data_of(facts, 1, old)), why::all_addresses_are_lost, "recover --yes");
  check_step<Wait>(decide_start(facts.run({0}, voters(1), id(0), other_cluster)), why::rival_cluster, "rejoin");
  const Id successor = our_cluster + 0x10000;
  check_step<SetAside>(decide_start(facts.run({0}, voters(1), id(0), successor)), why::cluster_has_a_successor);
  check_step<Wait>(decide_start(with_data_of(facts, 1, voters(3))), "rejoin");
}

TEST_CASE("a sole member needs none of its old addresses") {
  Situation facts(0, 1);
  check_step<Restart>(decide_start(with_data_of(facts, 0, {moved(voter(0))})));
}

}  // namespace
}  // namespace entrypoint::test
