#include "sim/calls.h"

#include <algorithm>

#include "sim/network.h"
#include "sim/promises.h"
#include "sim/raft.h"

namespace sim {
namespace {

constexpr Time time_to_count_as_linked = 5 * second;
constexpr const char* too_few_started = "re-configuration failed due to not enough started members";

int started_voters(const Roster& roster, Id without = 0) {
  return static_cast<int>(std::ranges::count_if(
      roster.lines, [&](const Line& line) { return !line.learner && line.started && line.id != without; }));
}

int steadily_linked_voters(const World& world, const Pod& judge) {
  return static_cast<int>(std::ranges::count_if(judge.etcd.view->lines, [&](const Line& line) {
    const Pod* pod = line.learner ? nullptr : linked_member(world, judge, line.id);
    return pod == &judge ||
           (pod != nullptr && std::max(pod->linked_since, judge.linked_since) + time_to_count_as_linked <= world.now);
  }));
}

// The strict checks, by the member that takes the call and on its own list. Null if it passes.
const char* refusal(const World& world, const Pod& judge, const Call& call) {
  const Roster& roster = *judge.etcd.view;
  const int voters = roster.voters();
  const int larger_quorum = (voters + 1) / 2 + 1;
  const int smaller_quorum = (voters - 1) / 2 + 1;
  switch (call.change) {
    case Change::add_voter:
      if (voters > 1 && started_voters(roster) < larger_quorum) return too_few_started;
      [[fallthrough]];
    case Change::add_learner: {
      const int needed = judge.version >= etcd_3_5 ? std::min(larger_quorum, voters) : voters;
      return steadily_linked_voters(world, judge) < needed ? unhealthy : nullptr;
    }
    case Change::remove:
      if (!roster.has_voter(call.member)) return nullptr;
      if (started_voters(roster, call.member) < smaller_quorum) return too_few_started;
      if (linked_member(world, judge, call.member) == nullptr) return nullptr;
      return steadily_linked_voters(world, judge) - 1 < smaller_quorum ? unhealthy : nullptr;
    case Change::promote:
      return started_voters(roster) + 1 < larger_quorum ? too_few_started : nullptr;
    default:
      return nullptr;
  }
}

// A learner counts as in sync by what it once acknowledged, alive or not.
bool is_in_sync(const World& world, const History& cluster, Id member) {
  return std::ranges::any_of(world.pods, [&](const Pod& pod) {
    return pod.volume.cluster == &cluster && pod.volume.member == member && pod.volume.stored + 2 >= cluster.last();
  });
}

// The checks at the moment a change is applied. Null if it is made.
const char* apply_change(World& world, Call& call, Roster& roster) {
  const auto line = std::ranges::find(roster.lines, call.member, &Line::id);
  const bool adding = call.change == Change::add_learner || call.change == Change::add_voter;
  if (!adding && line == roster.lines.end()) return "member not found";
  if (const Line* holder = roster.at(call.ordinal);
      holder != nullptr && (adding || call.change == Change::update_url)) {
    if (holder->id != call.member) return "Peer URLs already exists";
  }
  if (adding) {
    const bool learner = call.change == Change::add_learner;
    if (learner && std::ranges::any_of(roster.lines, &Line::learner)) return "too many learner members in cluster";
    call.member = world.new_id();
    roster.lines.push_back(
        {.id = call.member, .ordinal = call.ordinal, .host = call.ordinal, .learner = learner, .added = world.now});
  } else if (call.change == Change::remove) {
    roster.removed.push_back(call.member);
    roster.lines.erase(line);
  } else if (call.change == Change::promote) {
    if (!line->learner) return "can only promote a learner member";
    if (!is_in_sync(world, *call.accepted_by, call.member))
      return "can only promote a learner member which is in sync with leader";
    line->learner = false;
  } else {
    line->host = call.ordinal;
  }
  return nullptr;
}

void reply(World& world, const Call& call, const char* failure) {
  if (call.caller == nullptr || world.rough(8)) return;
  call.caller->answer = {failure, call.accepted_by == nullptr ? 0 : call.accepted_by->id, call.member};
  *call.callers_timer = world.now + world.random.up_to(20);
}

const char* hand_over(World& world, Pod& leader, Id member) {
  if (leader.version < etcd_3_3) return "Not Found";
  if (leader.etcd.cluster->leader != &leader) return "not leader";
  if (!leader.etcd.view->has_voter(member)) return "bad leader transferee";
  for (Pod& pod : world.pods) {
    if (pod.etcd.id != member || !linked(world, leader, pod) || !has_quorum(world, pod, *leader.etcd.view)) continue;
    leader.etcd.leader = member;
    make_leader(world, pod);
    return nullptr;
  }
  return "request timed out";
}

// Each of these three returns whether the call goes on.
bool arrive(World& world, Call& call) {
  Pod* contact = pod_at(world, call.contact);
  if (contact == nullptr || !contact->etcd.takes_clients(world.now) || contact->frozen_until > world.now) return false;
  const Etcd& etcd = contact->etcd;
  if (call.change == Change::add_learner && contact->version < etcd_3_4) call.change = Change::add_voter;
  const char* failure = !etcd.view->has_voter(etcd.id) ? "rpc not supported for learner"
                        : etcd.leader == 0             ? "no leader"
                                                       : refusal(world, *contact, call);
  if (failure != nullptr || call.change == Change::hand_over) {
    reply(world, call, failure != nullptr ? failure : hand_over(world, *contact, call.member));
    return false;
  }
  call.accepted_by = etcd.cluster;
  call.due = world.now + world.random.up_to(world.rough(8) ? second : 4);
  return etcd.cluster->leader != nullptr && linked(world, *contact, *etcd.cluster->leader);
}

// Raft drops a change of members while another is under way.
bool propose(World& world, Call& call) {
  const bool busy = std::ranges::any_of(
      world.calls, [&](const Call& other) { return other.proposed && other.accepted_by == call.accepted_by; });
  if (busy || call.accepted_by->leader == nullptr) return false;
  call.proposed = true;
  call.term = call.accepted_by->term;
  call.due = world.now + world.random.up_to(world.rough(8) ? 7 * second : 10);
  return true;
}

// The others still count the leader, which exits, and have no quorum without it.
bool leaves_the_others_behind(const World& world, const History& cluster) {
  const Roster& roster = cluster.roster();
  const auto stays = [&](const Pod& pod) {
    return pod.volume.cluster == &cluster && roster.has_voter(pod.volume.member);
  };
  const auto has_heard = [&](const Pod& pod) { return stays(pod) && pod.volume.committed == cluster.last(); };
  return !roster.has_voter(cluster.leader->etcd.id) && std::ranges::none_of(world.pods, has_heard) &&
         std::ranges::count_if(world.pods, stays) < cluster.log[cluster.last() - 1]->quorum();
}

bool conclude(World& world, Call& call) {
  History& cluster = *call.accepted_by;
  if (working_leader(world, cluster) == nullptr) {
    call.due = cluster.leader == nullptr ? never : world.now + second;
    return true;
  }
  if (call.term != cluster.term && world.random.one_in(2)) return false;
  const Roster& before = cluster.roster();
  Roster roster{before.lines, before.removed};
  const char* failure = apply_change(world, call, roster);
  if (failure == nullptr) {
    if (call.caller == nullptr) world.count(event, "etcd: a call commits after its caller has given up");
    commit(world, cluster, world.keep(std::move(roster)));
    check_change(world, call);
    cluster.last_change = world.now;
    if (call.change == Change::add_voter) cluster.last_add = world.now;
    if (call.change == Change::remove) cluster.last_removal = world.now;
  }
  // The contact answers once it has applied the entry.
  Pod* contact = pod_at(world, call.contact);
  if (contact != nullptr && linked(world, *contact, *cluster.leader) && contact->lagging_until <= world.now) {
    catch_up(world, *contact);
    reply(world, call, failure);
  }
  if (failure == nullptr && call.change == Change::remove && leaves_the_others_behind(world, cluster))
    world.harm("limit: a leader removes itself before the others hear of the commit");
  return false;
}

}  // namespace

void advance(World& world, std::list<Call>::iterator call) {
  const auto move = call->accepted_by == nullptr ? arrive : !call->proposed ? propose : conclude;
  if (!move(world, *call)) world.calls.erase(call);
}

}  // namespace sim
