// Builds the facts of one survey, so that a test reads as the situation that it is about.
// Pod N of the Service has the member entry with ID 100 + N.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "core/facts.h"
#include "core/stopwatches.h"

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

inline std::vector<MemberEntry> voters(std::size_t count) {
  std::vector<MemberEntry> members;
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

using Pods = std::initializer_list<std::size_t>;

// At first the disk is blank, and every other pod is silent.
struct World : Facts {
  World(std::size_t us, std::size_t size) {
    self = pod(us);
    nonce = test::nonce(us);
    service = "etcd.demo.svc.cluster.local";
    founding_wait = std::chrono::seconds(35);
    sizing = Sizing::known;
    while (wanted.size() < size) wanted.push_back(pod(wanted.size()));
    for (std::size_t n = 0; n < size; ++n) peer(n);
    peer(us).presence = Presence::refused;
  }

  Peer& peer(std::size_t n) {
    const auto found = std::ranges::find(peers, pod(n).name, &Peer::name);
    return found != peers.end() ? *found : peers.emplace_back(Peer{.url = pod(n).peer_url, .name = pod(n).name});
  }

  World& with_data() {
    disk = {.content = Content::data, .member_id = id(self.ordinal), .cluster_id = our_cluster};
    return *this;
  }

  World& with_join_ticket() {
    disk.ticket = Ticket{.cluster_id = our_cluster, .members = {unstarted(self.ordinal)}};
    return *this;
  }

  World& are(Pods pods, Presence presence) {
    for (const std::size_t n : pods) peer(n) = {.url = pod(n).peer_url, .name = pod(n).name, .presence = presence};
    return *this;
  }

  World& blank(Pods pods, const std::optional<Ticket>& ticket = {}) {
    are(pods, Presence::beacon);
    for (const std::size_t n : pods) peer(n).beacon = {pod(n).name, test::nonce(n), ticket};
    return *this;
  }

  // These pods wait with data.
  World& hold(Pods pods, const Holding& data) {
    are(pods, Presence::holder);
    for (const std::size_t n : pods) peer(n).beacon = {.name = pod(n).name, .nonce = test::nonce(n), .data = data};
    return *this;
  }

  // These pods run etcd and show this list. A `leader` of 0 is none.
  World& run(Pods pods, const std::vector<MemberEntry>& members, Id leader, Id cluster = our_cluster, Version release = v35) {
    are(pods, Presence::etcd);
    for (const std::size_t n : pods) {
      Peer& running = peer(n);
      running.cluster_id = cluster;
      running.members = members;
      running.version = release;
      running.cluster_version = {3, 0, 0};  // the first that a cluster decides on
      running.member_id = id(n);
      running.client_url = pod(n).client_url;
      running.has_leader = leader != 0;
      running.leader = leader;
      running.index = 10;
    }
    return *this;
  }

  // As if every survey for this long had found the same.
  World& for_seconds(int seconds) {
    Stopwatches stopwatches;
    stopwatches.measure(*this, {});
    stopwatches.measure(*this, std::chrono::seconds(seconds));
    return *this;
  }
};

}  // namespace entrypoint::test
