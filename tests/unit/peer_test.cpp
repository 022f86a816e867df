// What is concluded from a peer's answers.

#include "core/peer.h"

#include "unit/steps.h"
#include "unit/world.h"

namespace entrypoint::test {
namespace {

// Of pod 1.
Peer concluded(const Heard& heard) { return Situation(0, 3).hear(1, heard).peer(1); }

Heard from_a_follower() {
  return {.list = {.cluster_id = our_cluster, .members = voters(3)},
          .client_url = pod(1).client_url,
          .status = {.cluster_id = our_cluster, .member_id = id(1), .leader = id(0), .term = 2, .index = 10}};
}

TEST_CASE("the first answer tells what is there") {
  CHECK(concluded({}).presence == Presence::silent);
  CHECK(concluded({.problem = {Cause::no_answer}}).presence == Presence::silent);
  CHECK(concluded({.problem = {Cause::bare_503}}).presence == Presence::silent);
  CHECK(concluded({.problem = {Cause::refused}}).presence == Presence::refused);
  CHECK(concluded({.problem = {Cause::unresolved}}).presence == Presence::unresolved);
  CHECK(concluded({.beacon = {"a", "n"}}).presence == Presence::blank);
  CHECK(concluded({.beacon = {"a", "n", {}, Holding{some_data()}}}).presence == Presence::holder);
  CHECK(concluded({.list = {.cluster_id = our_cluster}}).unsynced());
  CHECK(concluded({.problem = {Cause::other, "bad certificate"}}).error == why::quoted("bad certificate"));
}

TEST_CASE("a member list alone tells who answers, and no more") {
  Heard heard{.list = {.cluster_id = our_cluster, .members = voters(3)}, .metrics = {.log_length = 7}};
  SECTION("by the peer URL") { heard.list.members[0].name = pod(1).name; }
  SECTION("or else by the name") { heard.list.members[1].peer_urls = {"http://old:2380"}; }
  const Peer peer = concluded(heard);
  CHECK(peer.presence == Presence::etcd);
  CHECK(peer.cluster_id == our_cluster);
  CHECK(peer.member_id == id(1));
  CHECK(peer.status.index == 7);
  CHECK_FALSE(peer.has_leader);
  CHECK(peer.client_url.empty());
}

TEST_CASE("a member's own status tells its leader, and where it takes calls") {
  Heard heard = from_a_follower();
  SECTION("at its own host") {}
  SECTION("at another host") { heard.client_url = "http://proxy:2379"; }
  SECTION("at its own host, under another ID than the list has") { heard.status.member_id = id(2); }
  const Peer peer = concluded(heard);
  CHECK(peer.member_id == heard.status.member_id);
  CHECK(peer.has_leader);
  CHECK(peer.status.leader == id(0));
  CHECK(peer.client_url == heard.client_url);
  CHECK_FALSE(peer.error);
  heard.status.leader = 0;
  CHECK_FALSE(concluded(heard).has_leader);
}

TEST_CASE("a client URL that leads to another member gives no leader, and gets no calls") {
  Heard heard = from_a_follower();
  SECTION("of the same cluster") {
    heard.client_url = "http://localhost:2379";
    heard.status.member_id = id(0);
  }
  SECTION("of another cluster") { heard.status.cluster_id = other_cluster; }
  const Peer peer = concluded(heard);
  CHECK(peer.error == why::client_url_leads_elsewhere());
  CHECK(peer.presence == Presence::etcd);
  CHECK(peer.cluster_id == our_cluster);
  CHECK(peer.member_id == id(1));
  CHECK_FALSE(peer.has_leader);
  CHECK(peer.status.leader == 0);
  CHECK(peer.status.index == 0);
  CHECK(peer.client_url.empty());
}

TEST_CASE("without a status, the health tells whether there is a leader") {
  Heard heard = from_a_follower();
  heard.status = {};
  const auto [cause, has_leader, takes_calls] = GENERATE(table<Cause, bool, bool>(
      {{Cause::none, true, true}, {Cause::other, false, true}, {Cause::no_answer, false, false}}));
  heard.health = Problem{cause, "unhealthy"};
  const Peer peer = concluded(heard);
  CHECK(peer.has_leader == has_leader);
  CHECK(peer.client_url == (takes_calls ? heard.client_url : ""));
  CHECK(peer.error == (has_leader ? Reason{} : why::quoted("unhealthy")));
}

TEST_CASE("a peer that was asked anonymously gets no calls, and its refusal is no error") {
  Heard heard = from_a_follower();
  heard.status = {};
  heard.status_problem = {Cause::refused_login, "user name is empty"};
  heard.health = Problem{};
  CHECK(concluded(heard).error == why::quoted("user name is empty"));
  heard.anonymously = true;
  const Peer peer = concluded(heard);
  CHECK_FALSE(peer.error);
  CHECK(peer.has_leader);
  CHECK(peer.client_url.empty());
}

}  // namespace
}  // namespace entrypoint::test
