// Builds the facts of one survey, so that a test reads as the situation that it is about.
// Pod N of the Service has the member entry with ID 100 + N.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "core/facts.h"

namespace entrypoint::test {

constexpr Id our_cluster = 0xc1;
constexpr Id other_cluster = 0xc2;
constexpr Version v33{3, 3, 15};
constexpr Version v35{3, 5, 16};

inline Id id(std::size_t ordinal) { return 100 + ordinal; }

inline Member pod(std::size_t ordinal) {
  const std::string name = "etcd-" + std::to_string(ordinal) + ".etcd.demo.svc.cluster.local";
  return {name, "http://" + name + ":2380", "http://" + name + ":2379", ordinal};
}

inline MemberEntry voter(std::size_t n) { return {id(n), pod(n).name, {pod(n).peer_url}, {pod(n).client_url}}; }
inline MemberEntry unstarted(std::size_t n) { return {.id = id(n), .peer_urls = {pod(n).peer_url}}; }

inline MemberEntry learner(MemberEntry entry) {
  entry.learner = true;
  return entry;
}

inline MemberEntries voters(std::size_t count) {
  MemberEntries members;
  while (members.size() < count) members.push_back(voter(members.size()));
  return members;
}

inline std::string nonce(std::size_t ordinal) { return "nonce-" + std::to_string(ordinal); }

// As the first of `size` pods offers it.
inline Ticket founding_ticket(std::size_t size) {
  Ticket ticket{.cluster_id = our_cluster, .token = "cluster-1"};
  for (std::size_t n = 0; n < size; ++n) {
    ticket.members.push_back({id(n), pod(n).name, {pod(n).peer_url}});
    if (n > 0) ticket.nonces.push_back(nonce(n));
  }
  return ticket;
}

inline Reason some_data() { return why::the_data_of(id(2), our_cluster); }

using Pods = std::initializer_list<std::size_t>;

// At first the disk is blank, and every other pod is silent.
struct Situation : Facts {
  Situation(std::size_t us, std::size_t size) {
    self = pod(us);
    memory.nonce = nonce(us);
    service = "etcd.demo.svc.cluster.local";
    founding_wait = std::chrono::seconds(35);
    size_from = SizeFrom::statefulset;
    sizing = Sizing::known;
    while (wanted.size() < size) wanted.push_back(pod(wanted.size()));
    for (std::size_t n = 0; n < size; ++n) peer(n);
    are({us}, Presence::refused);
  }

  Peer& peer(std::size_t n) {
    const auto found = std::ranges::find(peers, pod(n).name, &Peer::name);
    return found != peers.end() ? *found : peers.emplace_back(Peer{.url = pod(n).peer_url, .name = pod(n).name});
  }

  // In place of all that pod N has answered before.
  Situation& hear(std::size_t n, const Heard& heard) {
    conclude(peer(n) = {.url = pod(n).peer_url, .name = pod(n).name, .heard = heard});
    return *this;
  }

  Situation& with_automatic_recovery() {
    recovers_unasked = size_came_first = true;
    return *this;
  }

  Situation& with_data() {
    disk = {.content = Content::data, .member_id = id(self.ordinal), .cluster_id = our_cluster};
    return *this;
  }

  Situation& with_join_ticket() {
    disk.ticket = Ticket{.cluster_id = our_cluster, .members = {unstarted(self.ordinal)}};
    return *this;
  }

  // For Presence::silent, refused and unresolved.
  Situation& are(Pods pods, Presence presence) {
    Heard heard;
    if (presence == Presence::refused) heard.problem = {Cause::refused, "connection refused"};
    if (presence == Presence::unresolved) heard.problem = {Cause::unresolved, "the name does not resolve"};
    for (const std::size_t n : pods) hear(n, heard);
    return *this;
  }

  Situation& blank(Pods pods, const std::optional<Ticket>& ticket = {}) {
    for (const std::size_t n : pods) hear(n, {.beacon = {pod(n).name, nonce(n), ticket}});
    return *this;
  }

  // These pods wait with data.
  Situation& hold(Pods pods, const Holding& data) {
    for (const std::size_t n : pods) hear(n, {.beacon = {.name = pod(n).name, .nonce = nonce(n), .data = data}});
    return *this;
  }

  // These pods run etcd and show this list. A `leader` of 0 is none.
  Situation& run(Pods pods, const MemberEntries& members, Id leader, Id cluster = our_cluster, Version release = v35) {
    for (const std::size_t n : pods) {
      hear(n, {.list = {.cluster_id = cluster, .members = members},
               .versions = {release, {3, 0, 0}},  // the first that a cluster decides on
               .client_url = pod(n).client_url,
               .status = {.cluster_id = cluster, .member_id = id(n), .leader = leader, .index = 10}});
    }
    return *this;
  }

  // These pods run with pod `leader` as their leader, and tell their whole status and their quota.
  Situation& serve(Pods pods, std::size_t size, std::size_t leader, const Status& like = {}, std::uint64_t quota = 0) {
    for (const std::size_t n : pods) {
      Heard heard = run({n}, voters(size), id(leader)).peer(n).heard;
      heard.versions.cluster = v35.line();
      heard.status = like;
      std::tie(heard.status.cluster_id, heard.status.member_id, heard.status.leader, heard.status.term) =
          std::tuple(our_cluster, id(n), id(leader), 2);
      heard.metrics.quota = quota;
      hear(n, heard);
    }
    return *this;
  }

  // As if these pods had given these hashes at one revision.
  Situation& hashed(const std::map<std::size_t, std::uint64_t>& values, bool under_alarm = false) {
    memory.comparison = {{.under_alarm = under_alarm}, {}, 1, true};
    for (const auto& [n, value] : values) {
      memory.comparison.members[id(n)] = {};
      memory.comparison.hashes[id(n)] = {1, 5, value};
    }
    return *this;
  }

  // As if every survey for this long had found the same.
  Situation& for_seconds(int seconds) {
    Stopwatches stopwatches;
    stopwatches.measure(*this, {});
    stopwatches.measure(*this, std::chrono::seconds(seconds));
    return *this;
  }
};

}  // namespace entrypoint::test
