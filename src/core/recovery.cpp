#include "core/recovery.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/cluster.h"
#include "core/describe.h"

namespace entrypoint {
namespace {

constexpr Duration time_to_be_sure = std::chrono::seconds(10);

bool proves_blank(const Facts& facts, const Seat& seat) {
  return std::ranges::any_of(facts.peers, [&](const Peer& peer) {
    return peer.presence == Presence::beacon &&
           (seat.has_peer_url(peer.url) || (!peer.name.empty() && seat.name == peer.name)) &&
           (peer.beacon.name == seat.name || peer.beacon.name == peer.name);
  });
}

// Zero if unknown.
std::uint64_t log_length(const Cluster& cluster, Id member) {
  std::uint64_t length = 0;
  for (const Peer* peer : cluster.peers) {
    if (peer->member_id == member) length = std::max(length, peer->index);
  }
  return length;
}

// As our own etcd lists it, if that answers: what it has not applied, a recovery may not replay.
const Seat* own_seat(const Facts& facts, const Cluster& cluster) {
  const Peer* own = own_etcd(facts);
  return seat_with_id(own == nullptr ? cluster.seats() : own->seats, facts.disk.member_id);
}

// Wanted members that have no seat in the list, and may hold data that the list knows nothing of.
void note_unlisted(const Facts& facts, const std::vector<Seat>& seats, std::vector<std::string>& doubts) {
  for (const Member& member : facts.wanted) {
    const Peer* peer = peer_named(facts, member);
    if (!has_seat(seats, member) && member.name != facts.self.name && peer != nullptr &&
        beacon_of(facts, member) == nullptr) {
      doubts.push_back(describe(*peer));
    }
  }
}

// What stands between us and the proof that no member has more data.
std::vector<std::string> doubts_about(const Facts& facts, const Cluster* cluster) {
  std::vector<std::string> doubts;
  if (facts.sizing == Sizing::unanswered) doubts.emplace_back("the wanted size is unknown");
  const Id us = facts.disk.member_id;
  if (cluster == nullptr || cluster->seat(us) == nullptr) {
    doubts.emplace_back("no member list that names this member can be had");
    note_unlisted(facts, {}, doubts);
    return doubts;
  }
  // No objection, since a founder whose fellows lost their disks before the first election has no other way out.
  if (const Seat* seat = own_seat(facts, *cluster); seat != nullptr && !seat->started()) {
    doubts.emplace_back("this member has never served, and may hold no data");
  }
  for (const Seat& seat : cluster->seats()) {
    if (seat.id == us || seat.learner || proves_blank(facts, seat)) continue;
    if (!cluster->answers(seat.id)) {
      doubts.push_back(fmt::format("voter {} is silent", seat.label()));
    } else if (log_length(*cluster, seat.id) == 0 || log_length(*cluster, us) == 0) {
      doubts.push_back(fmt::format("the log of voter {} cannot be compared with ours", seat.label()));
    }
  }
  note_unlisted(facts, cluster->seats(), doubts);
  return doubts;
}

// Empty if there is none.
std::string objection_to(const Facts& facts, const Cluster& cluster) {
  const Id us = facts.disk.member_id;
  if (cluster.removed_us()) return fmt::format("member {} was removed from its cluster; recover on another", hex(us));
  if (const Seat* seat = own_seat(facts, cluster); seat != nullptr && seat->learner) {
    return "this member is a learner; recover on a voter";
  }
  const std::uint64_t ours = log_length(cluster, us);
  for (const Seat& seat : cluster.seats()) {
    const std::uint64_t theirs = log_length(cluster, seat.id);
    if (!seat.learner && ours != 0 && theirs > ours) {
      return fmt::format("{} has a longer log ({} entries, against {} here); recover there", seat.label(), theirs,
                         ours);
    }
  }
  return {};
}

}  // namespace

Step decide_recovery(const Facts& facts, bool operators_word) {
  if (!facts.disk.has_data()) {
    return refuse_because("this disk has no data that can be read; recover on a member that has, or see --empty");
  }
  const auto clusters = find_clusters(facts);
  if (!clusters.empty() && clusters[0].has_leader) {
    return refuse_because(fmt::format("cluster {} has a leader, so there is nothing to recover", hex(clusters[0].id)));
  }
  const Cluster* cluster = cluster_with_id(clusters, facts.disk.cluster_id);
  if (std::string objection = cluster == nullptr ? "" : objection_to(facts, *cluster); !objection.empty()) {
    return refuse_because(std::move(objection));
  }
  const auto doubts = doubts_about(facts, cluster);
  if (doubts.empty()) return done_because("every other voter is blank, or has no longer a log");
  if (operators_word) return done_because(fmt::format("on your word, although {}", fmt::join(doubts, ", and ")));
  return refuse_because(fmt::format(
      "{}; another member may have newer data, or still serve; if you know that none does, repeat with --yes",
      fmt::join(doubts, ", and ")));
}

Step decide_empty_recovery(const Facts& facts) {
  if (!facts.disk.blank()) return refuse_because("this disk is not blank; to keep its data, leave --empty out");
  if (facts.sizing == Sizing::unanswered) return refuse_because(unknown_size(facts));
  if (facts.past_wanted_size()) return refuse_because("this pod is past the wanted size");
  for (const Peer& peer : facts.peers) {
    if (peer.source == Source::endpoint) return refuse_because("with endpoints set, no cluster is founded");
    if (concerns_us(facts, peer) || peer.unsynced()) {
      return refuse_because(describe(peer) + "; recover there");
    }
  }
  std::vector<std::string> doubts;
  note_unlisted(facts, {}, doubts);
  if (doubts.empty() && facts.sizing == Sizing::known)
    return refuse_because("every wanted member is there, so they found together");
  return done_because(doubts.empty() ? "no etcd answers"
                                     : fmt::format("on your word, although {}", fmt::join(doubts, ", and ")));
}

bool is_sole_survivor(const Facts& facts) {
  const Peer* own = own_etcd(facts);
  if (own == nullptr || own->has_leader) return false;
  const auto is_other_voter = [&](const Seat& seat) { return seat.id != facts.disk.member_id && !seat.learner; };
  const auto may_have_data = [&](const Seat& seat) { return is_other_voter(seat) && !proves_blank(facts, seat); };
  // Our list may be stale: a learner in it may be a voter by now, and others may have joined.
  const auto is_other_etcd = [&](const Peer& peer) {
    return concerns_us(facts, peer) && (peer.cluster_id != own->cluster_id || peer.seats != own->seats);
  };
  const auto is_silent_learner = [&](const Seat& seat) {
    return seat.learner && !proves_blank(facts, seat) && !seat_is(facts, seat, Presence::etcd);
  };
  // It comes by itself, as the second of two voters; and a recovery could cross its start.
  const auto is_awaited = [&](const Seat& seat) {
    return is_other_voter(seat) && !seat.started() && std::ranges::count_if(own->seats, is_other_voter) == 1;
  };
  return std::ranges::any_of(own->seats, is_other_voter) && std::ranges::none_of(own->seats, is_awaited) &&
         std::ranges::none_of(own->seats, may_have_data) && std::ranges::none_of(own->seats, is_silent_learner) &&
         std::ranges::none_of(facts.peers, is_other_etcd) && decide_recovery(facts, false).action == Action::done;
}

bool may_recover_unasked(const Facts& facts) { return facts.lasted({Condition::Kind::sole_survivor}, time_to_be_sure); }

}  // namespace entrypoint
