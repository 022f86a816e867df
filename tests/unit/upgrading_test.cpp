#include "core/upgrading.h"

#include "core/starting.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

constexpr Version safe_3_5{3, 5, 26};
constexpr Version safe_3_6{3, 6, 11};
constexpr Version any_3_7{3, 7, 1};

Situation& beside(Situation& facts, Version release, Version agreed) {
  facts.run({0, 1}, voters(facts.disk.has_data() ? 3 : 2), id(0), our_cluster, release);
  facts.peer(0).heard.versions.cluster = facts.peer(1).heard.versions.cluster = agreed.line();
  return facts;
}

Situation stepping(Version from, Version to) {
  Situation facts = Situation(2, 3).with_data();
  facts.version = to;
  facts.disk.database = Database{.members = voters(3), .cluster_version = from.line(), .applied = 10};
  facts.disk.last_start = LastStart{id(2), pod(2).name, pod(2).peer_url, from};
  return facts;
}

TEST_CASE("an unsafe step waits, with or without peers, unless the check is skipped") {
  const auto [from, to, kind, text] = GENERATE(table<Version, Version, const ReasonKind*, std::string>({
      {{3, 4, 30}, safe_3_6, &why::skips_a_version, "run 3.5 on every member"},
      {safe_3_5, any_3_7, &why::skips_a_version, "run 3.6 on every member"},
      {{3, 5, 25}, safe_3_6, &why::unsafe_upgrade, "run 3.5.26"},
      {{3, 6, 10}, any_3_7, &why::unsafe_upgrade, "run 3.6.11"},
      {safe_3_6, safe_3_5, &why::enable_downgrade, "downgrade enable 3.5"},
      {safe_3_5, {3, 4, 30}, &why::restore_older, "go back to 3.5"},
  }));
  Situation facts = stepping(from, to);
  check_step<Wait>(decide_start(facts), *kind, text);
  check_step<Wait>(decide_start(beside(facts, from, from)), *kind, text);
  facts.disk.last_start.reset();
  check_step<Wait>(decide_start(facts), *kind, text);
  facts.checks_upgrades = false;
  check_step<Restart>(decide_start(facts));
}

TEST_CASE("a safe step, and any change of patch release, goes on") {
  const auto [from, to] = GENERATE(table<Version, Version>(
      {{{3, 4, 0}, v35}, {safe_3_5, safe_3_6}, {safe_3_6, any_3_7}, {safe_3_5, v35}, {v35, safe_3_5}}));
  Situation facts = stepping(from, to);
  check_step<Restart>(decide_start(beside(facts, from, from)));
}

TEST_CASE("one peer on too early a release holds the first step back") {
  Situation facts = stepping(safe_3_5, safe_3_6);
  beside(facts, safe_3_5, safe_3_5).peer(1).heard.versions.server = v35;
  check_step<Wait>(decide_start(facts), why::another_ran, "3.5.16");
}

TEST_CASE("an upgrade under way, a restart of what ran before, and the way back are never blocked") {
  Situation facts = stepping(v35, safe_3_6);
  SECTION("a peer has gone ahead") { beside(facts, v35, v35).peer(0).heard.versions.server = safe_3_6; }
  SECTION("this release ran before") {
    beside(facts, v35, v35).disk.last_start->version = safe_3_6;
    CHECK(is_plain_restart(facts));
  }
  SECTION("the log tells so, on a volume of format 1") {
    beside(facts, v35, v35).disk.last_start.reset();
    REQUIRE(needs_log(facts));
    facts.disk.log = Log{.ran_on_3_6 = true};
  }
  SECTION("back, while the cluster is at the old version") {
    facts.disk.last_start->version = safe_3_6;
    beside(facts, v35, v35).version = v35;
  }
  check_step<Restart>(decide_start(facts));
}

TEST_CASE("3.7 starts on entries of 3.5 only once a raft snapshot covers them") {
  Situation facts = stepping(safe_3_6, any_3_7);
  REQUIRE(needs_log(facts));
  facts.disk.log = Log{.committed = 10, .last_v2_entry = 7, .can_take_snapshot = true};
  check_step<NoteSnapshot>(decide_start(facts));
  SECTION("the database is behind them") { facts.disk.log->last_v2_entry = 11; }
  SECTION("the log is torn") { facts.disk.log->can_take_snapshot = false; }
  check_step<Wait>(decide_start(facts), why::old_entries_unapplied);
  facts.disk.log->last_v2_entry = 0;
  check_step<Restart>(decide_start(facts));
}

TEST_CASE("a joiner is held to the same steps, and on 3.7 is sent a snapshot, not an old log") {
  Situation facts(2, 3);
  facts.version = any_3_7;
  check_step<Wait>(decide_start(beside(facts, safe_3_5, safe_3_5)), why::skips_a_version);
  check_step<PadLog>(decide_start(beside(facts, safe_3_6, safe_3_6)));
  facts.peer(0).status.index = 5'200;
  check_step<AddLearner>(decide_start(facts));
  check_step<AddLearner>(decide_start(beside(facts, any_3_7, any_3_7)));
}

TEST_CASE("a snapshot is refused only by an older etcd") {
  CHECK_FALSE(objection_to_restore(any_3_7, {.cluster_version = {3, 5, 0}}, false));
  CHECK_FALSE(objection_to_restore(v35, {.cluster_version = {3, 5, 0}}, false));
  CHECK_FALSE(objection_to_restore(safe_3_5, {.cluster_version = {3, 6, 0}}, true));
  CHECK(objection_to_restore(safe_3_5, {.cluster_version = {3, 6, 0}}, false) ==
        why::snapshot_is_too_new(Version{3, 6, 0}, safe_3_5));
}

}  // namespace
}  // namespace entrypoint::test
