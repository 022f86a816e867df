// The rows of a blank disk that sees no cluster.

#include "core/decide.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

TEST_CASE("nothing but a beacon with the right name proves a blank disk") {
  World world(0, 3);
  world.blank({1, 2});
  SECTION("not silence") { world.are({2}, Presence::silent); }
  SECTION("not a refusal") { world.are({2}, Presence::refused); }
  SECTION("not NXDOMAIN") { world.are({2}, Presence::unresolved); }
  SECTION("not another pod's beacon") { world.peer(2).beacon.name = pod(1).name; }
  SECTION("not a stranger's etcd") { world.run({2}, {{7, "other", {"http://other:2380"}}}, 7, other_cluster); }
  check_step(decide(world.for_seconds(3600)), wait, pod(2).name);
}

TEST_CASE("names that do not resolve point at the Service") {
  check_step(decide(World(0, 2).are({1}, Presence::unresolved)), wait, "publishNotReadyAddresses");
}

TEST_CASE("a founding takes an offer, an echo from everyone, and a second look") {
  const Ticket ticket = founding_ticket(3);
  World first(0, 3);
  const Step offer = decide(first.blank({1, 2}));
  check_step(offer, offer_ticket);
  CHECK(offer.ticket.nonces == ticket.nonces);
  CHECK(offer.ticket.members.size() == 3);

  first.disk.ticket = ticket;
  check_step(decide(first.blank({1}, ticket)), wait, pod(2).name);
  check_step(decide(first.blank({2}, ticket)), found);
  check_step(decide(first.are({1}, Presence::silent)), wait);
}

TEST_CASE("a ticket is offered anew to a process that it was not made for, or for another size") {
  World first(0, 3);
  first.disk.ticket = founding_ticket(3);
  first.blank({1, 2}).peer(2).beacon.nonce = "restarted";
  check_step(decide(first), offer_ticket);
  first.disk.ticket = founding_ticket(2);
  check_step(decide(first.blank({1, 2}, founding_ticket(2))), offer_ticket);
}

TEST_CASE("a ticket is taken only from the first member, by a process that it was offered to") {
  World world(1, 3);
  check_step(decide(world.blank({0}, founding_ticket(3))), adopt_ticket);
  SECTION("offered to an earlier process") { world.nonce = "restarted"; }
  SECTION("shown by another") { world.blank({0}).blank({2}, founding_ticket(3)); }
  SECTION("for another size") { world.blank({0}, founding_ticket(5)); }
  SECTION("held already") { world.blank({2}, founding_ticket(3)).disk.ticket = founding_ticket(3); }
  check_step(decide(world), wait);
}

TEST_CASE("settings that differ from the first member's are named") {
  check_step(decide(World(1, 2).blank({0}, founding_ticket(3))), wait, "but our settings have");
}

TEST_CASE("any etcd of this Service, and any endpoint, prevents a founding") {
  World world(0, 2);
  world.blank({1});
  SECTION("past the wanted size") { world.run({4}, voters(5), 0); }
  SECTION("that has not synced") { world.run({4}, {}, 0); }
  SECTION("a silent endpoint") { world.peers.push_back({.source = Source::endpoint, .url = "http://boot:2379"}); }
  check_step(decide(world), wait);
}

TEST_CASE("without a size, ordinal 0 founds alone after a time of sure absence") {
  const auto unsized = [](std::size_t us, Presence service) {
    World world(us, 0);
    world.sizing = Sizing::unset;
    world.peers.push_back({.source = Source::service, .url = world.service, .presence = service});
    return world;
  };
  check_step(decide(unsized(0, Presence::unresolved).for_seconds(34)), wait, "35 s");
  check_step(decide(unsized(0, Presence::unresolved).for_seconds(35)), offer_ticket, "replicas");
  check_step(decide(unsized(0, Presence::silent).for_seconds(3600)), wait);
  check_step(decide(unsized(1, Presence::refused).for_seconds(3600)), wait, "ordinal 0");
}

TEST_CASE("a request to found alone holds only while a member is missing and no cluster answers") {
  World world(1, 3);
  world.disk.request = Request::found_alone;
  const Step offer = decide(world.blank({0}));
  check_step(offer, offer_ticket);
  CHECK(offer.ticket.members.size() == 1);
  world.disk.ticket = founding_ticket(3);
  check_step(decide(world.for_seconds(60)), offer_ticket);
  world.disk.ticket = offer.ticket;
  world.disk.ticket->token = "alone";
  check_step(decide(world.for_seconds(4)), wait, "unless an etcd answers");
  check_step(decide(world.for_seconds(5)), found);
  check_step(decide(world.blank({2}).blank({0}, founding_ticket(3))), drop_request);
  check_step(decide(world.run({2}, voters(3), 0)), drop_request);
}

TEST_CASE("a stopwatch starts again when its condition lapses") {
  const Condition nobody{Condition::Kind::nobody_there};
  Stopwatches stopwatches;
  World world(0, 2);
  stopwatches.measure(world.are({1}, Presence::refused), Duration(0));
  stopwatches.measure(world, Duration(10));
  CHECK(world.lasted(nobody, Duration(10)));
  stopwatches.measure(world.are({1}, Presence::silent), Duration(20));
  CHECK_FALSE(world.lasted(nobody, Duration(0)));
  stopwatches.measure(world.are({1}, Presence::refused), Duration(30));
  CHECK_FALSE(world.lasted(nobody, Duration(1)));
}

}  // namespace
}  // namespace entrypoint::test
