#include "core/recovery.h"

#include "core/claims.h"
#include "core/explain.h"
#include "core/founding.h"
#include "core/ownership.h"
#include "core/upgrading.h"

namespace entrypoint {
namespace {

// Only its own beacon proves it: behind a refused connection or a stranger's beacon, the voter may have a longer log.
bool proves_blank(const Facts& facts, const MemberEntry& entry) {
  return any_of(facts.peers, [&](const Peer& peer) {
    return peer.presence == Presence::blank &&
           (entry.has_peer_url(peer.url) || (!peer.name.empty() && entry.name == peer.name)) &&
           (peer.beacon().name == entry.name || peer.beacon().name == peer.name);
  });
}

// Zero if unknown. A length that may be another member's can speak against a recovery, but never for one.
std::uint64_t log_length(const Cluster& cluster, Id member, bool if_unsure = false) {
  std::uint64_t length = 0;
  for (const Peer* one : cluster.peers)
    if (one->member_id == member)
      length = std::max({length, one->status.index, if_unsure ? one->heard.metrics.log_length : 0});
  return length;
}

// As our own etcd lists it, if that answers: what it has not applied, a recovery may not replay.
const MemberEntry* own_entry(const Facts& facts, const Cluster& cluster) {
  const Peer* own = own_etcd(facts);
  return entry_with_id(own == nullptr ? cluster.members() : own->members(), facts.disk.member_id);
}

// Wanted members that are not in the list may have joined since, and hold writes that the list knows nothing of.
void note_unlisted(const Facts& facts, const MemberEntries& members, Reasons& doubts) {
  for (const Member& member : facts.wanted) {
    const Peer* peer = peer_named(facts, member);
    if (is_listed(members, member) || member.name == facts.self.name || peer == nullptr) continue;
    if (beacon_of(facts, member) == nullptr) doubts.push_back(explain(*peer));
  }
}

// What stands between us and the proof that no member has more data.
Reasons doubts_about(const Facts& facts, const Cluster* cluster) {
  Reasons doubts;
  const Id us = facts.disk.member_id;
  if (facts.sizing == Sizing::unanswered) doubts.push_back(why::size_is_unknown(facts.size_problem));
  if (owner_of(facts) == Owner::another) doubts.push_back(why::disk_is_anothers());
  if (const Peer* duplicate = duplicate_of_us(facts)) doubts.push_back(why::also_runs_at(us, duplicate->url));
  if (cluster == nullptr || cluster->entry(us) == nullptr) {
    doubts.push_back(facts.disk.blank() ? why::database_has_no_wal() : why::no_list_names_us());
    note_unlisted(facts, {}, doubts);
    return doubts;
  }
  // No objection, since a founder whose peers lost their disks before the first election has no other way out.
  if (const MemberEntry* own = own_entry(facts, *cluster); own != nullptr && !own->started())
    doubts.push_back(why::has_never_served());
  for (const MemberEntry& entry : cluster->members()) {
    if (entry.id == us || entry.learner || proves_blank(facts, entry)) continue;
    if (!cluster->answers(entry.id)) {
      const bool waits = is_found(facts, entry, Presence::holder);
      doubts.push_back((waits ? why::voter_waits : why::voter_is_silent)(entry.label()));
    } else if (log_length(*cluster, entry.id) == 0 || log_length(*cluster, us) == 0) {
      doubts.push_back(why::logs_are_incomparable(entry.label()));
    }
  }
  note_unlisted(facts, cluster->members(), doubts);
  return doubts;
}

Reason claimed_by_another(const Facts& facts) {
  const Beacon* other = other_claim(facts);
  return other == nullptr || other->name == facts.self.name ? Reason{} : why::recover_already_runs(other->name);
}

// Members that wait tell how far their data goes, as do all to one that has only a database.
Reason holder_ahead(const Facts& facts, const Cluster* cluster) {
  const Disk& disk = facts.disk;
  const LogEnd our_end = disk.log.value_or(Log{}).end;
  const std::uint64_t our_length =
      std::max({disk.index(), our_end.index, cluster == nullptr ? 0 : log_length(*cluster, disk.member_id)});
  for (const Peer& peer : facts.peers) {
    const auto& held = peer.beacon().data;
    // A database without a WAL does not tell its cluster.
    const bool holds = held && is_neighbour(facts, peer.beacon()) && peer.beacon().name != facts.self.name &&
                       (held->cluster_id == disk.cluster_id || held->cluster_id == 0 || disk.cluster_id == 0);
    const bool runs = disk.has_only_database() && runs_our_data(facts, peer);
    LogEnd ours{.index = our_length};
    LogEnd theirs{.index = holds ? held->index : runs ? peer.status.index : 0};
    // etcd writes its commit mark late, so only the ends of two logs tell which has every acknowledged write.
    if (holds && held->end.term != 0 && our_end.term != 0) std::tie(ours, theirs) = std::tie(our_end, held->end);
    if (theirs <= ours) continue;
    const Id member = holds ? held->member_id : peer.member_id;
    const MemberEntry* entry = runs                 ? entry_with_id(peer.members(), member)
                               : cluster != nullptr ? cluster->entry(member)
                                                    : nullptr;
    if (entry == nullptr && disk.database) entry = entry_with_id(disk.database->members, member);
    if (entry != nullptr && entry->learner) continue;
    const std::string name = holds ? peer.beacon().name : entry != nullptr ? entry->label() : peer.url;
    return theirs.index > ours.index ? why::has_longer_log(name, theirs.index, ours.index)
                                     : why::has_newer_log(name, theirs.term, ours.term);
  }
  return {};
}

// What no word of the operator's overrides, since another member is known to be the better one.
Reason objection_to(const Facts& facts, const Cluster& cluster) {
  const Id us = facts.disk.member_id;
  if (cluster.removed_us()) return why::removed_cannot_recover(us);
  if (const MemberEntry* own = own_entry(facts, cluster); own != nullptr && own->learner)
    return why::learner_cannot_recover();
  const std::uint64_t ours = log_length(cluster, us);
  for (const MemberEntry& entry : cluster.members()) {
    const std::uint64_t theirs = log_length(cluster, entry.id, entry.id != us);
    if (!entry.learner && ours != 0 && theirs > ours) return why::has_longer_log(entry.label(), theirs, ours);
  }
  return {};
}

// One whose recovery is in place shows the new cluster's ID.
bool waits_with_old_data(const Facts& facts, const Peer& peer) {
  const Id cluster = peer.beacon().data ? peer.beacon().data->cluster_id : 0;
  return peer.waits() && is_neighbour(facts, peer.beacon()) && (cluster == 0 || cluster == facts.disk.cluster_id);
}

// Another survivor may have been asked to recover too. The operator's word covers only those that were silent then.
std::optional<Step> wait_for_survivors(const Facts& facts) {
  // A cluster just recovered may lack a leader: it shows no list yet, elects, or waits for its second voter to start.
  for (const Peer& peer : facts.peers) {
    const MemberEntries& list = peer.members();
    const bool is_small = list.size() == 1 || (list.size() == 2 && list[0].started() != list[1].started());
    const bool may_elect = is_small || !facts.lasted({Condition::Kind::leaderless, peer.cluster_id}, time_to_elect);
    const bool is_newborn = peer.unsynced() ? !peer.is_bare_address() : may_elect && concerns_us(facts, peer);
    if (is_newborn && peer.cluster_id != facts.disk.cluster_id) return wait(why::may_be_recovered(explain(peer)));
  }
  for (const std::string& url : facts.disk.survivors) {
    const auto peer = std::ranges::find(facts.peers, url, &Peer::url);
    const bool heard = peer != facts.peers.end() && (waits_with_old_data(facts, *peer) || runs_our_data(facts, *peer));
    if (!heard) return wait(why::survivor_has_gone_silent(url));
  }
  return std::nullopt;
}

}  // namespace

bool runs_our_data(const Facts& facts, const Peer& peer) {
  if (peer.presence != Presence::etcd) return false;
  return facts.disk.has_data() ? peer.cluster_id == facts.disk.cluster_id : concerns_us(facts, peer);
}

Texts survivors_in(const Facts& facts) {
  Texts urls;
  for (const Peer& peer : facts.peers) {
    // The Service's addresses come and go with the pods.
    if (peer.url == facts.self.peer_url || (peer.source != Source::name && peer.source != Source::list)) continue;
    const bool runs = runs_our_data(facts, peer) && peer.member_id != facts.disk.member_id;
    const bool holds = peer.presence == Presence::holder && peer.beacon().name != facts.self.name;
    if (runs || (holds && waits_with_old_data(facts, peer))) urls.push_back(peer.url);
  }
  return urls;
}

Step decide_recovery(const Facts& facts, bool operators_word) {
  if (!facts.disk.has_data() && !facts.disk.has_only_database()) return refuse(why::nothing_to_recover_from());
  const auto clusters = find_clusters(facts);
  if (!clusters.empty() && clusters[0].has_leader) return refuse(why::nothing_to_recover(clusters[0].id));
  const Cluster* cluster = cluster_with_id(clusters, facts.disk.cluster_id);
  if (const Reason objection = cluster == nullptr ? Reason{} : objection_to(facts, *cluster)) return refuse(objection);
  if (const Reason ahead = holder_ahead(facts, cluster)) return refuse(ahead);
  if (const Reason claim = claimed_by_another(facts)) return refuse(claim);
  Reasons doubts = doubts_about(facts, cluster);
  // etcd acknowledges a write once it is in the WAL, and puts it in the database a moment later.
  const Disk& disk = facts.disk;
  const bool gives_up_wal = (disk.garbled || (disk.log && disk.log->is_damaged)) && disk.has_sound_database();
  if (gives_up_wal) doubts.push_back(why::only_database_is_sound(disk.database->applied));
  if (!doubts.empty() && !operators_word) return refuse(why::recovery_is_in_doubt(doubts));
  return {SubmitRequest{Request::recover, survivors_in(facts), gives_up_wal},
          doubts.empty() ? why::no_voter_has_more() : why::on_your_word(doubts)};
}

Step decide_empty_recovery(const Facts& facts, bool operators_word) {
  if (!facts.disk.blank()) return refuse(why::disk_is_not_blank());
  if (facts.sizing == Sizing::unanswered) return refuse(why::size_is_unknown(facts.size_problem));
  if (facts.past_wanted_size()) return refuse(why::past_wanted_size(facts.self.name, facts.wanted.size()));
  for (const Peer& peer : facts.peers) {
    if (peer.source == Source::endpoint) return refuse(why::endpoints_rule_founding_out());
    if (concerns_us(facts, peer) || peer.unsynced()) return refuse(why::recover_there(explain(peer)));
  }
  if (const Reason claim = claimed_by_another(facts)) return refuse(claim);
  Reasons doubts = data_in_sight(facts);
  if (!doubts.empty() && !operators_word) return refuse(why::founding_gives_data_up(doubts));
  if (doubts.empty()) note_unlisted(facts, {}, doubts);
  if (doubts.empty() && facts.sizing == Sizing::known) return refuse(why::all_found_together());
  return {SubmitRequest{Request::found_alone, {}, operators_word},
          doubts.empty() ? why::no_etcd_answers() : why::on_your_word(doubts)};
}

Step decide_requested_recovery(const Facts& facts, const Clusters& clusters) {
  const Disk& disk = facts.disk;
  // The request may have been made long ago, and a recovery beside a leader would be a second cluster.
  if (!clusters.empty() && clusters[0].has_leader)
    return {DropRequest{}, why::cluster_answers_after_all(clusters[0].id)};
  if (!disk.has_data() && !disk.has_only_database()) return {DropRequest{}, why::nothing_to_recover_from()};
  if (facts.memory.failed_recoveries >= recovery_attempts) return {GiveUpRecovery{}, why::recovery_keeps_failing()};
  // The replay runs our etcd on this data.
  if (auto step = disk.has_data() ? check_upgrade(facts, nullptr) : std::nullopt)
    return step->is<Wait>() ? Step{DropRequest{}, step->reason} : *step;
  auto step = give_way_to_other_claim(facts);
  if (!step) step = wait_for_survivors(facts);
  if (step && facts.lasted({Condition::Kind::requested}, recover_lapses_after))
    return {DropRequest{}, why::recover_has_lapsed(step->reason)};
  if (step) return *step;
  // A peer that is not heard may be between its claim and the etcd of its own new cluster.
  const bool all_heard = all_of(facts.peers, [&](const Peer& peer) {
    return peer.waits() || peer.presence == Presence::etcd || peer.url == facts.self.peer_url;
  });
  if (!all_heard && !facts.lasted({Condition::Kind::claim_unopposed}, time_for_a_claim))
    return wait(why::recovering_soon(time_for_a_claim));
  return {Recover{has_lost_all_addresses(facts) ? disk.cluster_id : 0},
          disk.has_data() ? why::quorum_is_lost(disk.cluster_id) : why::wal_is_lost()};
}

bool is_sole_survivor(const Facts& facts) {
  const Peer* own = own_etcd(facts);
  if (own == nullptr || own->has_leader) return false;
  const MemberEntries& members = own->members();
  const auto is_other_voter = [&](const MemberEntry& one) { return one.id != facts.disk.member_id && !one.learner; };
  const auto may_have_data = [&](const MemberEntry& one) { return is_other_voter(one) && !proves_blank(facts, one); };
  // Our list may be stale: a learner in it may be a voter by now, and others may have joined.
  const auto is_other_etcd = [&](const Peer& peer) {
    return concerns_us(facts, peer) && (peer.cluster_id != own->cluster_id || peer.members() != members);
  };
  const auto is_silent_learner = [&](const MemberEntry& one) {
    return one.learner && !proves_blank(facts, one) && !is_found(facts, one, Presence::etcd);
  };
  // It comes by itself, as the second of two voters; and a recovery could cross its start.
  const auto is_awaited = [&](const MemberEntry& one) {
    return is_other_voter(one) && !one.started() && count_if(members, is_other_voter) == 1;
  };
  return any_of(members, is_other_voter) && none_of(members, is_awaited) && none_of(members, may_have_data) &&
         none_of(members, is_silent_learner) && none_of(facts.peers, is_other_etcd) &&
         decide_recovery(facts, false).is<SubmitRequest>();
}

// Each attempt stops etcd, so one that has failed is not repeated. The size must come first, so that the survey has
// asked every wanted member.
bool may_recover_unasked(const Facts& facts) {
  return facts.recovers_unasked && facts.size_came_first && facts.disk.request == Request::none &&
         !facts.disk.recovery_failed && facts.lasted({Condition::Kind::sole_survivor}, time_to_be_sure);
}

}  // namespace entrypoint
