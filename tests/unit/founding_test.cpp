// The rows of a blank disk that sees no cluster.

#include "core/founding.h"

#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

TEST_CASE("nothing but a beacon with the right name proves a blank disk") {
  Situation facts(0, 3);
  facts.blank({1, 2});
  SECTION("not silence") { facts.are({2}, Presence::silent); }
  SECTION("not a refusal") { facts.are({2}, Presence::refused); }
  SECTION("not NXDOMAIN") { facts.are({2}, Presence::unresolved); }
  SECTION("not another pod's beacon") { facts.peer(2).heard.beacon.name = pod(1).name; }
  SECTION("not a stranger's etcd") { facts.run({2}, {{7, "other", {"http://other:2380"}}}, 7, other_cluster); }
  check_step<Wait>(decide_start(facts.for_seconds(3600)), why::no_proof, pod(2).name);
}

TEST_CASE("names that do not resolve point at the Service") {
  check_step<Wait>(decide_start(Situation(0, 2).are({1}, Presence::unresolved)), why::names_need_service);
}

TEST_CASE("a founding takes an offer, an echo from everyone, and a second survey") {
  const Ticket ticket = founding_ticket(3);
  Situation first(0, 3);
  const Step offer = decide_start(first.blank({1, 2}));
  check_step<OfferTicket>(offer);
  CHECK(action_of<OfferTicket>(offer).nonces == ticket.nonces);
  CHECK(action_of<OfferTicket>(offer).members.size() == 3);

  first.disk.ticket = ticket;
  check_step<Wait>(decide_start(first.blank({1}, ticket)), why::ticket_not_taken, pod(2).name);
  check_step<Found>(decide_start(first.blank({2}, ticket)));
  check_step<Wait>(decide_start(first.are({1}, Presence::silent)));
}

TEST_CASE("a ticket is offered anew to a process that it was not made for, or for another size") {
  Situation first(0, 3);
  first.disk.ticket = founding_ticket(3);
  first.blank({1, 2}).peer(2).heard.beacon.nonce = "restarted";
  check_step<OfferTicket>(decide_start(first));
  first.disk.ticket = founding_ticket(2);
  check_step<OfferTicket>(decide_start(first.blank({1, 2}, founding_ticket(2))));
}

TEST_CASE("a ticket is taken only from the first member, by a process that it was offered to") {
  Situation facts(1, 3);
  check_step<AdoptTicket>(decide_start(facts.blank({0}, founding_ticket(3))));
  SECTION("offered to an earlier process") { facts.memory.nonce = "restarted"; }
  SECTION("shown by another") { facts.blank({0}).blank({2}, founding_ticket(3)); }
  SECTION("for another size") { facts.blank({0}, founding_ticket(5)); }
  SECTION("held already") { facts.blank({2}, founding_ticket(3)).disk.ticket = founding_ticket(3); }
  check_step<Wait>(decide_start(facts));
}

TEST_CASE("settings that differ from the first member's are named") {
  check_step<Wait>(decide_start(Situation(1, 2).blank({0}, founding_ticket(3))), why::founders_differ);
}

TEST_CASE("any etcd of this Service, and any endpoint, prevents a founding") {
  Situation facts(0, 2);
  facts.blank({1});
  SECTION("past the wanted size") { facts.run({4}, voters(5), 0); }
  SECTION("that has not synced") { facts.run({4}, {}, 0); }
  SECTION("a silent endpoint") { facts.peers.push_back({.source = Source::endpoint, .url = "http://boot:2379"}); }
  check_step<Wait>(decide_start(facts));
}

TEST_CASE("without a size, ordinal 0 founds alone after a time of sure absence") {
  const auto unsized = [](std::size_t us, Presence service) {
    Situation facts(us, 0);
    facts.sizing = Sizing::unset;
    facts.peers.push_back({.source = Source::service, .url = facts.service, .presence = service});
    return facts;
  };
  check_step<Wait>(decide_start(unsized(0, Presence::unresolved).for_seconds(34)), why::founding_takes_absence, "35 s");
  check_step<OfferTicket>(decide_start(unsized(0, Presence::unresolved).for_seconds(35)), why::nobody_has_answered);
  check_step<Wait>(decide_start(unsized(0, Presence::silent).for_seconds(3600)));
  check_step<Wait>(decide_start(unsized(1, Presence::refused).for_seconds(3600)), why::ordinal_0_founds);
}

TEST_CASE("a request to found alone holds only while a member is missing and no cluster answers") {
  Situation facts(1, 3);
  facts.disk.request = Request::found_alone;
  const Step offer = decide_start(facts.blank({0}));
  check_step<OfferTicket>(offer);
  CHECK(action_of<OfferTicket>(offer).members.size() == 1);
  facts.disk.ticket = founding_ticket(3);
  check_step<OfferTicket>(decide_start(facts.for_seconds(60)));
  facts.disk.ticket = action_of<OfferTicket>(offer);
  facts.disk.ticket->token = "alone";
  check_step<Wait>(decide_start(facts.for_seconds(4)), why::founding_alone_soon);
  check_step<Found>(decide_start(facts.for_seconds(5)));
  check_step<DropRequest>(decide_start(facts.blank({2}).blank({0}, founding_ticket(3))));
  check_step<DropRequest>(decide_start(facts.run({2}, voters(3), 0)));
}

TEST_CASE("a stopwatch starts again when its condition lapses") {
  const Condition nobody{Condition::Kind::nobody_there};
  Stopwatches stopwatches;
  Situation facts(0, 2);
  stopwatches.measure(facts.are({1}, Presence::refused), Duration(0));
  stopwatches.measure(facts, Duration(10));
  CHECK(facts.lasted(nobody, Duration(10)));
  stopwatches.measure(facts.are({1}, Presence::silent), Duration(20));
  CHECK_FALSE(facts.lasted(nobody, Duration(0)));
  stopwatches.measure(facts.are({1}, Presence::refused), Duration(30));
  CHECK_FALSE(facts.lasted(nobody, Duration(1)));
}

TEST_CASE("a founding restores the newest sound snapshot, and never takes a store's failure for an empty store") {
  const Reason grounds = why::all_are_blank();
  const StoredFile newer{"newer.db", 4128, "a"}, older{"older.db", 4128, "b"};
  Situation facts(0, 1);
  const auto step = [&] { return restore_instead(facts, grounds).value(); };
  CHECK_FALSE(restore_instead(facts, grounds));
  facts.restore_from = "s3://bucket/etcd";
  check_step<ListSnapshots>(step(), why::all_are_blank);
  facts.snapshots = {newer, older};

  SECTION("the newest") {
    CHECK(action_of<Restore>(step()).file == newer);
    CHECK(action_of<Restore>(step()).location == "s3://bucket/etcd/newer.db");
    CHECK(step().reason == grounds);
  }
  SECTION("an empty store") {
    facts.snapshots->clear();
    CHECK_FALSE(restore_instead(facts, grounds));
  }
  SECTION("a failure, of the listing or of the last restore") {
    if (GENERATE(true, false)) facts.snapshots.reset();
    facts.store_problem = "access denied";
    check_step<Wait>(step(), why::cannot_restore, "access denied");
  }
  SECTION("damage") {
    facts.memory.damaged_snapshots = {newer};
    CHECK(action_of<Restore>(step()).file == older);
    facts.memory.damaged_snapshots.insert(older);
    check_step<Wait>(step(), why::all_snapshots_are_damaged);
    facts.snapshots = {newer};
    check_step<Wait>(step(), why::snapshot_is_damaged);
    facts.snapshots->front().stamp = "replaced";
    check_step<Restore>(step());
  }
}

TEST_CASE("the store is asked only once a founding is proven") {
  Situation facts(0, 2);
  facts.restore_from = "/backups";
  facts.disk.ticket = founding_ticket(2);
  check_step<Wait>(decide_start(facts), why::no_proof);
  check_step<ListSnapshots>(decide_start(facts.blank({1}, founding_ticket(2))));
  facts.snapshots.emplace();
  check_step<Found>(decide_start(facts), why::store_is_empty);
}

}  // namespace
}  // namespace entrypoint::test
