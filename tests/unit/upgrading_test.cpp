#include "core/upgrading.h"

#include "core/decide.h"
#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

using enum Action;

constexpr Version safe_3_5{3, 5, 26};
constexpr Version safe_3_6{3, 6, 11};
constexpr Version any_3_7{3, 7, 1};

World& beside(World& world, Version release, Version agreed) {
  world.run({0, 1}, voters(world.disk.has_data() ? 3 : 2), id(0), our_cluster, release);
  world.peer(0).cluster_version = world.peer(1).cluster_version = agreed.line();
  return world;
}

World stepping(Version from, Version to) {
  World world = World(2, 3).with_data();
  world.version = to;
  world.disk.database = Database{.members = voters(3), .cluster_version = from.line(), .applied = 10};
  world.disk.last_start = LastStart{id(2), pod(2).name, pod(2).peer_url, from};
  return world;
}

TEST_CASE("an unsafe step waits, with or without peers, unless the check is skipped") {
  const auto [from, to, text] = GENERATE(table<Version, Version, std::string>({
      {{3, 4, 30}, safe_3_6, "cannot skip"},
      {safe_3_5, any_3_7, "run 3.6 on every member"},
      {{3, 5, 25}, safe_3_6, "run 3.5.26"},
      {{3, 6, 10}, any_3_7, "run 3.6.11"},
      {safe_3_6, safe_3_5, "downgrade enable 3.5"},
      {safe_3_5, {3, 4, 30}, "restore a snapshot"},
  }));
  World world = stepping(from, to);
  check_step(decide(world), wait, text);
  check_step(decide(beside(world, from, from)), wait, text);
  world.disk.last_start.reset();
  check_step(decide(world), wait, text);
  world.checks_upgrades = false;
  check_step(decide(world), restart);
}

TEST_CASE("a safe step, and any change of patch release, goes on") {
  const auto [from, to] = GENERATE(table<Version, Version>(
      {{{3, 4, 0}, v35}, {safe_3_5, safe_3_6}, {safe_3_6, any_3_7}, {safe_3_5, v35}, {v35, safe_3_5}}));
  World world = stepping(from, to);
  check_step(decide(beside(world, from, from)), restart);
}

TEST_CASE("one peer on too early a release holds the first step back") {
  World world = stepping(safe_3_5, safe_3_6);
  beside(world, safe_3_5, safe_3_5).peer(1).version = v35;
  check_step(decide(world), wait, "another member ran 3.5.16");
}

TEST_CASE("an upgrade under way, a restart of what ran before, and the way back are never blocked") {
  World world = stepping(v35, safe_3_6);
  SECTION("a peer has gone ahead") { beside(world, v35, v35).peer(0).version = safe_3_6; }
  SECTION("this release ran before") {
    beside(world, v35, v35).disk.last_start->version = safe_3_6;
    CHECK(is_plain_restart(world));
  }
  SECTION("the log tells so, on a volume of format 1") {
    beside(world, v35, v35).disk.last_start.reset();
    REQUIRE(needs_log(world));
    world.disk.log = Log{.ran_on_3_6 = true};
  }
  SECTION("back, while the cluster is at the old version") {
    world.disk.last_start->version = safe_3_6;
    beside(world, v35, v35).version = v35;
  }
  check_step(decide(world), restart);
}

TEST_CASE("3.7 starts on entries of 3.5 only once a raft snapshot covers them") {
  World world = stepping(safe_3_6, any_3_7);
  REQUIRE(needs_log(world));
  world.disk.log = Log{.committed = 10, .last_v2_entry = 7, .can_take_snapshot = true};
  check_step(decide(world), take_snapshot);
  SECTION("the database is behind them") { world.disk.log->last_v2_entry = 11; }
  SECTION("the log is torn") { world.disk.log->can_take_snapshot = false; }
  check_step(decide(world), wait, "run 3.6 on this member");
  world.disk.log->last_v2_entry = 0;
  check_step(decide(world), restart);
}

TEST_CASE("a joiner is held to the same steps, and on 3.7 is sent a snapshot, not an old log") {
  World world(2, 3);
  world.version = any_3_7;
  check_step(decide(beside(world, safe_3_5, safe_3_5)), wait, "cannot skip");
  check_step(decide(beside(world, safe_3_6, safe_3_6)), pad_log);
  world.peer(0).index = 5'200;
  check_step(decide(world), add_learner);
  check_step(decide(beside(world, any_3_7, any_3_7)), add_learner);
}

TEST_CASE("a snapshot is refused only by an older etcd") {
  CHECK(objection_to_restore(any_3_7, {.cluster_version = {3, 5, 0}}).empty());
  CHECK(objection_to_restore(v35, {.cluster_version = {3, 5, 0}}).empty());
  CHECK_THAT(objection_to_restore(safe_3_5, {.cluster_version = {3, 6, 0}}), Catch::Contains("with 3.6 or later"));
}

}  // namespace
}  // namespace entrypoint::test
