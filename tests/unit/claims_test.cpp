// At most one pod starts a cluster of its own, and none beside data.

#include "core/claims.h"

#include "core/recovery.h"
#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

Situation asked_to_recover(std::size_t us, std::size_t other) {
  Situation facts = Situation(us, 5).with_data().blank({0, 1, 2});
  facts.disk.request = Request::recover;
  facts.disk.survivors = {pod(other).peer_url};
  return facts;
}

void show_beacon(const Situation& of, Situation& to) { to.hear(of.self.ordinal, {.beacon = beacon_for(of)}); }

TEST_CASE("of two survivors that see each other's claim, the first goes on once the second has given up") {
  Situation first = asked_to_recover(3, 4);
  Situation second = asked_to_recover(4, 3);
  show_beacon(first, second);
  show_beacon(second, first);
  check_step<Wait>(decide_start(first.for_seconds(30)), why::other_claim_must_yield);
  check_step<DropRequest>(decide_start(second), why::other_claim_goes_first, pod(3).name);
  second.disk.request = Request::none;
  show_beacon(second, first);
  check_step<Recover>(decide_start(first));
}

TEST_CASE("a request that an unreadable WAL holds up is no claim") {
  Situation facts = asked_to_recover(3, 4);
  CHECK(beacon_for(facts).claims);
  facts.disk.content = Content::unreadable;
  CHECK_FALSE(beacon_for(facts).claims);
}

TEST_CASE("a survivor that answered the command must answer again, with its old data") {
  Situation facts = asked_to_recover(3, 4);
  SECTION("silent") { facts.are({4}, Presence::silent); }
  SECTION("between its beacon and its etcd") { facts.are({4}, Presence::refused); }
  SECTION("with recovered data") { facts.hold({4}, {some_data(), other_cluster, 7}); }
  SECTION("as a cluster that has yet to elect") { facts.run({4}, {voter(4)}, 0, other_cluster); }
  check_step<Wait>(decide_start(facts.for_seconds(59)));
  check_step<DropRequest>(decide_start(facts.for_seconds(60)), why::recover_has_lapsed);
}

TEST_CASE("a recovery past silent peers first shows its claim for a while") {
  Situation facts(0, 3);
  facts.with_data().disk.request = Request::recover;
  check_step<Wait>(decide_start(facts.for_seconds(4)), why::recovering_soon);
  check_step<Recover>(decide_start(facts.for_seconds(5)));
}

TEST_CASE("the command notes the survivors, and refuses beside a claim or a longer log that waits") {
  Situation facts = Situation(3, 5).with_data().blank({0, 1}).run({3, 4}, voters(5), 0);
  facts.hold({2}, {some_data(), our_cluster, id(2), 10});
  CHECK(survivors_in(facts) == std::vector{pod(2).peer_url, pod(4).peer_url});
  check_step<Submit<Request::recover>>(decide_recovery(facts, true));
  SECTION("a claim") { facts.peer(2).heard.beacon.claims = true; }
  SECTION("a longer log") { facts.hold({2}, {some_data(), our_cluster, id(2), 11}); }
  check_step<Refuse>(decide_recovery(facts, true), pod(2).name);
}

TEST_CASE("members that wait compare the ends of their logs, since the commit marks trail") {
  Situation facts = Situation(0, 3).with_data().blank({1});
  facts.disk.log = Log{.committed = 10, .end = {.term = 3, .index = 12}};
  const auto beside = [&](std::uint64_t committed, LogEnd end) {
    return decide_recovery(facts.hold({2}, {some_data(), our_cluster, id(2), committed, false, end}), true);
  };
  check_step<Refuse>(beside(10, {3, 13}), why::has_longer_log);
  check_step<Refuse>(beside(10, {4, 11}), why::has_newer_log);
  check_step<Submit<Request::recover>>(beside(12, {3, 12}));
  check_step<Submit<Request::recover>>(beside(9, {2, 20}));
  check_step<Submit<Request::recover>>(beside(12, {}));
  check_step<Refuse>(beside(13, {}), why::has_longer_log);
}

TEST_CASE("any data stops a founding, and takes --yes to give up") {
  Situation facts = Situation(0, 3).blank({1, 2});
  SECTION("a peer's") { facts.hold({2}, {some_data()}); }
  SECTION("that of a peer past the wanted size") { facts.hold({4}, {some_data()}); }
  SECTION("what the first release shows of it") { facts.hear(2, {.problem = {Cause::bare_503, "status 503"}}); }
  SECTION("our own remains") { facts.disk.remains = why::a_database_without_wal("db"); }
  check_step<Wait>(decide_start(facts.for_seconds(3600)), why::no_founding_beside_data, "recover --empty --yes");
  check_step<Refuse>(decide_empty_recovery(facts, false), why::founding_gives_data_up, "--yes");
  check_step<Submit<Request::found_alone>>(decide_empty_recovery(facts, true), why::on_your_word);
  facts.disk.request = Request::found_alone;
  check_step<DropRequest>(decide_start(facts));
  facts.disk.gives_up_data = true;
  check_step<OfferTicket>(decide_start(facts));
}

TEST_CASE("remains are no proof of a blank disk, but their pod joins like a blank one") {
  Situation facts(2, 3);
  facts.disk = {.content = Content::leftovers, .remains = why::a_database_without_wal("db")};
  CHECK(beacon_for(facts).data.value().joins);
  check_step<AddLearner>(decide_start(facts.run({0, 1}, voters(2), id(0))));
}

TEST_CASE("a database without a WAL is recovered from only on the operator's word") {
  Situation facts = Situation(0, 2).blank({1});
  facts.disk = {
      .content = Content::leftovers, .database = Database{.applied = 9}, .remains = why::a_database_without_wal("db")};
  check_step<Refuse>(decide_recovery(facts, false), why::database_has_no_wal);
  check_step<Submit<Request::recover>>(decide_recovery(facts, true));
}

TEST_CASE("a failed recovery is not repeated unasked") {
  Situation facts =
      Situation(0, 3).with_automatic_recovery().with_data().run({0}, voters(3), 0).blank({1, 2}).for_seconds(600);
  REQUIRE(may_recover_unasked(facts));
  facts.disk.recovery_failed = true;
  CHECK_FALSE(may_recover_unasked(facts));
}

TEST_CASE("of two blank processes with one name, one waits") {
  Situation facts = Situation(2, 3).run({0, 1}, voters(2), id(0));
  Peer twin{.source = Source::namesake, .url = "http://10.0.0.9:2380", .heard = {.beacon = {pod(2).name, "z"}}};
  conclude(twin);
  facts.peers.push_back(twin);
  check_step<AddLearner>(decide_start(facts));
  const ReasonKind* expected = &why::namesake_runs_at;
  SECTION("the one whose nonce sorts last") { facts.peers.back().heard.beacon.nonce = "a"; }
  SECTION("the one that was removed, and that DNS does not lead to") {
    expected = &why::dns_leads_to_namesake;
    facts.name_taken = true;
    facts.disk.remains = why::data_set_aside("aside");
  }
  check_step<Wait>(decide_start(facts), *expected);
}

}  // namespace
}  // namespace entrypoint::test
