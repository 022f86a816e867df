// The decisions of a member whose etcd runs: promote, ready, leave and recover.

#include "core/running.h"

#include "core/leaving.h"
#include "core/recovery.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

TEST_CASE("a learner is promoted only while it runs, and before its URL is corrected") {
  MemberEntries members{voter(0), learner(voter(1))};
  members[1].peer_urls = {"http://old:2380"};
  Situation facts(1, 2);
  check_step<Wait>(decide_promotion(facts.with_data().run({0}, members, id(0))), why::etcd_does_not_run);
  check_step<PromoteLearner>(decide_promotion(facts.run({1}, members, id(0))));
  members[1].learner = false;
  check_step<Wait>(decide_promotion(facts.run({0, 1}, members, 0)), why::no_leader);
  check_step<UpdatePeerUrl>(decide_promotion(facts.run({0, 1}, members, id(0))));
  check_step<Done>(decide_promotion(facts.run({0, 1}, voters(2), 0)));
}

TEST_CASE("a learner that the quorum would need is promoted only once it follows the leader") {
  const std::vector members{voter(0), voter(1), voter(2), learner(voter(3))};
  Situation facts = Situation(3, 4).with_data().run({0, 1}, members, id(0)).run({3}, members, 0);
  check_step<Wait>(decide_promotion(facts), why::does_not_follow_yet);
  facts.run({3}, members, id(0)).peer(3).status.term = 2;
  facts.peer(0).status.term = 3;
  check_step<Wait>(decide_promotion(facts), why::does_not_follow_yet);
  SECTION("it does") { facts.peer(3).status.term = 3; }
  SECTION("it cannot be asked") {
    facts.peer(3).client_url.clear();
    facts.peer(3).error = why::client_url_leads_elsewhere();
  }
  SECTION("it is not needed") { facts.run({2}, members, id(0)); }
  check_step<PromoteLearner>(decide_promotion(facts));
}

TEST_CASE("a joiner's own first list, which shows no learner, does not end the promotion") {
  check_step<Wait>(decide_promotion(Situation(1, 2).with_data().run({1}, {unstarted(0), unstarted(1)}, 0)));
}

TEST_CASE("ready is a voter that serves, with no rival") {
  Situation facts(1, 3);
  check_step<Done>(decide_readiness(facts.with_data().run({1}, voters(2), id(0))));
  SECTION("blank") { facts.disk = {}; }
  SECTION("down") { facts.are({1}, Presence::refused).run({0}, voters(2), id(0)); }
  SECTION("a learner") { facts.run({1}, {voter(0), learner(voter(1))}, id(0)); }
  SECTION("without a leader") { facts.run({1}, voters(2), 0); }
  SECTION("beside a rival") { facts.run({2}, {voter(2)}, id(2), other_cluster); }
  check_step<Wait>(decide_readiness(facts));
}

TEST_CASE("only a pod past a known size other than zero leaves") {
  const auto last_of_five = [](std::size_t size) {
    return Situation(4, size).with_data().run({0, 1, 2, 3, 4}, voters(5), id(0));
  };
  check_step<RemoveMember>(decide_leaving(last_of_five(3)));
  check_step<Done>(decide_leaving(last_of_five(5)));
  check_step<Done>(decide_leaving(last_of_five(0)));
  Situation unknown = last_of_five(0);
  unknown.sizing = Sizing::unanswered;
  check_step<Wait>(decide_leaving(unknown));
  check_step<Done>(decide_leaving(unknown.for_seconds(3)));
}

TEST_CASE("a leader hands over to a wanted member before it leaves") {
  const Step step = decide_leaving(Situation(2, 1).with_data().run({0, 1, 2}, {voter(1), voter(0), voter(2)}, id(2)));
  check_step<MoveLeader>(step);
  CHECK(action_of<MoveLeader>(step).member == id(0));
  CHECK(action_of<MoveLeader>(step).contact.client_url == pod(2).client_url);
}

TEST_CASE("leaving never costs the quorum or the last voter") {
  check_step<Wait>(decide_leaving(Situation(2, 2).with_data().run({0, 2}, voters(3), id(0))),
                   why::removal_costs_quorum);
  check_step<Refuse>(decide_leaving(Situation(1, 1).with_data().run({1}, {voter(1)}, id(1))), why::last_voter);
}

TEST_CASE("a wanted member holds its stop back only where that saves the quorum") {
  check_step<Wait>(decide_leaving(Situation(1, 3).with_data().run({0, 1}, voters(3), id(0))),
                   why::stopping_costs_quorum);
  check_step<Done>(decide_leaving(Situation(1, 3).with_data().run({1}, voters(3), 0)));
  check_step<Done>(decide_leaving(Situation(1, 2).with_data().run({0, 1}, voters(2), id(0))));
  check_step<Wait>(decide_leaving(Situation(0, 1).with_data().run({0, 1, 2}, voters(3), id(0))),
                   why::another_has_yet_to_leave);
}

Situation survivor_of(std::size_t size) { return Situation(0, size).with_data().run({0}, voters(size), 0); }

TEST_CASE("recover passes silence and unknown logs only on the operator's word") {
  Situation facts = survivor_of(3).blank({1, 2});
  check_step<Submit<Request::recover>>(decide_recovery(facts, false));
  SECTION("a silent voter") { facts.are({2}, Presence::refused); }
  SECTION("another pod's beacon") { facts.peer(2).heard.beacon.name = pod(1).name; }
  SECTION("an unknown log") { facts.run({2}, voters(3), 0).peer(2).status.index = 0; }
  SECTION("a wanted member that our list lacks") { facts.run({0}, voters(2), 0).are({2}, Presence::silent); }
  check_step<Refuse>(decide_recovery(facts, false), pod(2).name);
  check_step<Submit<Request::recover>>(decide_recovery(facts, true), pod(2).name);
}

TEST_CASE("a founder that was left alone before the first election recovers, but only on the operator's word") {
  Situation facts = survivor_of(3).blank({1, 2}).run({0}, founding_ticket(3).members, 0);
  check_step<Refuse>(decide_recovery(facts, false), why::has_never_served);
  check_step<Submit<Request::recover>>(decide_recovery(facts, true), why::has_never_served);
  CHECK_FALSE(is_sole_survivor(facts));
}

TEST_CASE("a survivor is not the sole one while its list may be stale") {
  const std::vector members{voter(0), voter(1), learner(voter(2))};
  Situation facts = survivor_of(3).blank({1}).run({0, 2}, members, 0);
  CHECK(is_sole_survivor(facts));
  SECTION("a silent learner may be a voter by now") { facts.are({2}, Presence::silent); }
  SECTION("a learner shows itself as a voter") { facts.peer(2).heard.list.members[2].learner = false; }
  CHECK_FALSE(is_sole_survivor(facts));
}

TEST_CASE("no word gets recover past a leader, a longer log, a learner or a tombstone") {
  Situation facts = survivor_of(5).run({1}, voters(5), 0);
  SECTION("a leader") { facts.run({1}, {voter(1)}, id(1), other_cluster); }
  SECTION("a longer log") { facts.peer(1).status.index = 11; }
  SECTION("a learner") { facts.peer(0).heard.list.members[0].learner = true; }
  SECTION("a tombstone") { facts.peer(1).heard.tombstone = true; }
  check_step<Refuse>(decide_recovery(facts, true));
}

TEST_CASE("recover --empty needs a blank disk and no etcd") {
  check_step<Submit<Request::found_alone>>(decide_empty_recovery(Situation(1, 3), false), pod(0).name);
  check_step<Refuse>(decide_empty_recovery(Situation(1, 3).with_data(), false));
  check_step<Refuse>(decide_empty_recovery(Situation(1, 3).blank({0, 2}), false), why::all_found_together);
  check_step<Refuse>(decide_empty_recovery(Situation(1, 3).run({0}, voters(3), 0), false));

  Situation unknown(1, 0);
  unknown.sizing = Sizing::unanswered;
  check_step<Refuse>(decide_empty_recovery(unknown, false), why::size_is_unknown);
}

TEST_CASE("only a sole survivor recovers unasked") {
  Situation facts = survivor_of(3).with_automatic_recovery().blank({1, 2});
  CHECK_FALSE(may_recover_unasked(facts.for_seconds(9)));
  CHECK(may_recover_unasked(facts.for_seconds(10)));
  SECTION("not on silence") { facts.are({2}, Presence::unresolved); }
  SECTION("not beside a second survivor") { facts.run({2}, voters(3), 0); }
  SECTION("not while the second of two is on its way") { facts.run({0}, {voter(0), unstarted(1)}, 0); }
  SECTION("not as the only voter") { facts.run({0}, voters(1), 0); }
  SECTION("not as a founder whose peers have yet to start") { facts.run({0}, founding_ticket(3).members, 0); }
  SECTION("not beside a member that our list lacks") { facts.run({4}, voters(5), 0); }
  CHECK_FALSE(may_recover_unasked(facts.for_seconds(600)));
}

}  // namespace
}  // namespace entrypoint::test
