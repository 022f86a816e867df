// The decisions of a member whose etcd runs: promote, ready, leave and recover.

#include "core/running.h"

#include "core/leaving.h"
#include "core/recovery.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

TEST_CASE("a learner is promoted only while it runs, and before its URL is corrected") {
  std::vector<MemberEntry> members{voter(0), learner(voter(1))};
  members[1].peer_urls = {"http://old:2380"};
  World world(1, 2);
  check_step(decide_promotion(world.with_data().run({0}, members, id(0))), wait, "does not run");
  check_step(decide_promotion(world.run({1}, members, id(0))), promote);
  members[1].learner = false;
  check_step(decide_promotion(world.run({0, 1}, members, 0)), wait, "no leader");
  check_step(decide_promotion(world.run({0, 1}, members, id(0))), update_url);
  check_step(decide_promotion(world.run({0, 1}, voters(2), 0)), done);
}

TEST_CASE("a learner that the quorum would need is promoted only once it follows the leader") {
  const std::vector members{voter(0), voter(1), voter(2), learner(voter(3))};
  World world = World(3, 4).with_data().run({0, 1}, members, id(0)).run({3}, members, 0);
  check_step(decide_promotion(world), wait, "would need this member");
  world.run({3}, members, id(0)).peer(3).term = 2;
  world.peer(0).term = 3;
  check_step(decide_promotion(world), wait, "would need this member");
  SECTION("it does") { world.peer(3).term = 3; }
  SECTION("it cannot be asked") {
    world.peer(3).client_url.clear();
    world.peer(3).error = "its client URL leads to another member";
  }
  SECTION("it is not needed") { world.run({2}, members, id(0)); }
  check_step(decide_promotion(world), promote);
}

TEST_CASE("a joiner's own first list, which shows no learner, does not end the promotion") {
  check_step(decide_promotion(World(1, 2).with_data().run({1}, {unstarted(0), unstarted(1)}, 0)), wait);
}

TEST_CASE("ready is a voter that serves, with no rival") {
  World world(1, 3);
  check_step(decide_readiness(world.with_data().run({1}, voters(2), id(0))), done);
  SECTION("blank") { world.disk = {}; }
  SECTION("down") { world.are({1}, Presence::refused).run({0}, voters(2), id(0)); }
  SECTION("a learner") { world.run({1}, {voter(0), learner(voter(1))}, id(0)); }
  SECTION("without a leader") { world.run({1}, voters(2), 0); }
  SECTION("beside a rival") { world.run({2}, {voter(2)}, id(2), other_cluster); }
  check_step(decide_readiness(world), wait);
}

TEST_CASE("only a pod past a known size other than zero leaves") {
  const auto last_of_five = [](std::size_t size) {
    return World(4, size).with_data().run({0, 1, 2, 3, 4}, voters(5), id(0));
  };
  check_step(decide_leaving(last_of_five(3)), remove);
  check_step(decide_leaving(last_of_five(5)), done);
  check_step(decide_leaving(last_of_five(0)), done);
  World unknown = last_of_five(0);
  unknown.sizing = Sizing::unanswered;
  check_step(decide_leaving(unknown), wait);
  check_step(decide_leaving(unknown.for_seconds(3)), done);
}

TEST_CASE("a leader hands over to a wanted member before it leaves") {
  const Step step = decide_leaving(World(2, 1).with_data().run({0, 1, 2}, {voter(1), voter(0), voter(2)}, id(2)));
  check_step(step, hand_over);
  CHECK(step.member == id(0));
  CHECK(step.contact.client_url == pod(2).client_url);
}

TEST_CASE("leaving never costs the quorum or the last voter") {
  check_step(decide_leaving(World(2, 2).with_data().run({0, 2}, voters(3), id(0))), wait, "cost the quorum");
  check_step(decide_leaving(World(1, 1).with_data().run({1}, {voter(1)}, id(1))), refuse, "last voter");
}

TEST_CASE("a wanted member holds its stop back only where that saves the quorum") {
  check_step(decide_leaving(World(1, 3).with_data().run({0, 1}, voters(3), id(0))), wait, "cost the quorum");
  check_step(decide_leaving(World(1, 3).with_data().run({1}, voters(3), 0)), done);
  check_step(decide_leaving(World(1, 2).with_data().run({0, 1}, voters(2), id(0))), done);
  check_step(decide_leaving(World(0, 1).with_data().run({0, 1, 2}, voters(3), id(0))), wait, "has yet to leave");
}

World survivor_of(std::size_t size) { return World(0, size).with_data().run({0}, voters(size), 0); }

TEST_CASE("recover passes silence and unknown logs only on the operator's word") {
  World world = survivor_of(3).blank({1, 2});
  check_step(decide_recovery(world, false), done);
  SECTION("a silent voter") { world.are({2}, Presence::refused); }
  SECTION("another pod's beacon") { world.peer(2).beacon.name = pod(1).name; }
  SECTION("an unknown log") { world.run({2}, voters(3), 0).peer(2).index = 0; }
  SECTION("a wanted member that our list lacks") { world.run({0}, voters(2), 0).are({2}, Presence::silent); }
  check_step(decide_recovery(world, false), refuse, pod(2).name);
  check_step(decide_recovery(world, true), done, pod(2).name);
}

TEST_CASE("a founder that was left alone before the first election recovers, but only on the operator's word") {
  World world = survivor_of(3).blank({1, 2}).run({0}, founding_ticket(3).members, 0);
  check_step(decide_recovery(world, false), refuse, "never served");
  check_step(decide_recovery(world, true), done, "never served");
  CHECK_FALSE(is_sole_survivor(world));
}

TEST_CASE("a survivor is not the sole one while its list may be stale") {
  const std::vector members{voter(0), voter(1), learner(voter(2))};
  World world = survivor_of(3).blank({1}).run({0, 2}, members, 0);
  CHECK(is_sole_survivor(world));
  SECTION("a silent learner may be a voter by now") { world.are({2}, Presence::silent); }
  SECTION("a learner shows itself as a voter") { world.peer(2).members[2].learner = false; }
  CHECK_FALSE(is_sole_survivor(world));
}

TEST_CASE("no word gets recover past a leader, a longer log, a learner or a tombstone") {
  World world = survivor_of(5).run({1}, voters(5), 0);
  SECTION("a leader") { world.run({1}, {voter(1)}, id(1), other_cluster); }
  SECTION("a longer log") { world.peer(1).index = 11; }
  SECTION("a learner") { world.peer(0).members[0].learner = true; }
  SECTION("a tombstone") { world.peer(1).removed_us = true; }
  check_step(decide_recovery(world, true), refuse);
}

TEST_CASE("recover --empty needs a blank disk and no etcd") {
  check_step(decide_empty_recovery(World(1, 3), false), done, pod(0).name);
  check_step(decide_empty_recovery(World(1, 3).with_data(), false), refuse);
  check_step(decide_empty_recovery(World(1, 3).blank({0, 2}), false), refuse, "together");
  check_step(decide_empty_recovery(World(1, 3).run({0}, voters(3), 0), false), refuse);

  World unknown(1, 0);
  unknown.sizing = Sizing::unanswered;
  check_step(decide_empty_recovery(unknown, false), refuse, "size is unknown");
}

TEST_CASE("only a sole survivor recovers unasked") {
  World world = survivor_of(3).blank({1, 2});
  CHECK_FALSE(may_recover_unasked(world.for_seconds(9)));
  CHECK(may_recover_unasked(world.for_seconds(10)));
  SECTION("not on silence") { world.are({2}, Presence::unresolved); }
  SECTION("not beside a second survivor") { world.run({2}, voters(3), 0); }
  SECTION("not while the second of two is on its way") { world.run({0}, {voter(0), unstarted(1)}, 0); }
  SECTION("not as the only voter") { world.run({0}, voters(1), 0); }
  SECTION("not as a founder whose fellows have yet to start") { world.run({0}, founding_ticket(3).members, 0); }
  SECTION("not beside a member that our list lacks") { world.run({4}, voters(5), 0); }
  CHECK_FALSE(may_recover_unasked(world.for_seconds(600)));
}

}  // namespace
}  // namespace entrypoint::test
