#include "core/starting.h"

#include "core/damage.h"
#include "core/explain.h"
#include "core/founding.h"
#include "core/joining.h"
#include "core/ownership.h"
#include "core/recovery.h"
#include "core/removing.h"
#include "core/upgrading.h"

namespace entrypoint {
namespace {

// The request may be old, and this disk the only copy by now, so the cluster must still be able to spare it.
Step decide_requested_rejoin(const Facts& facts) {
  if (facts.disk.blank()) return {DropRequest{}, why::nothing_to_set_aside()};
  const Reason objection = objection_to_rejoin(facts);
  if (!objection) return {SetAside{}, why::rejoin_was_requested()};
  if (!facts.disk.has_data()) return wait(why::damaged_but_cannot_rejoin(objection));
  if (facts.lasted({Condition::Kind::requested}, rejoin_lapses_after)) return {DropRequest{}, objection};
  return wait(why::cannot_rejoin(objection));
}

// Starting would put two clusters behind one Service. Which of them to keep is the operator's choice, and a `recover`
// after a change of every address has made that choice already.
Step decide_beside_rival(const Facts& facts, const Cluster& rival) {
  const Id ours = facts.disk.cluster_id;
  if (is_successor(rival.id, ours) && has_lost_all_addresses(facts) && !objection_to_rejoin(facts))
    return {SetAside{}, why::cluster_has_a_successor(rival.id, ours)};
  return wait(why::rival_cluster(ours, rival.id));
}

// It does not wait for its peers: after a power cut, each of them would wait for the others.
Step decide_with_data(const Facts& facts, const Clusters& clusters) {
  const Disk& disk = facts.disk;
  const Cluster* ours = cluster_with_id(clusters, disk.cluster_id);
  // Only a tombstone proves a removal. A list without us may be stale, and this disk may hold the newest writes.
  if (ours != nullptr && ours->removed_us()) return {SetAside{}, why::cluster_removed_us(ours->id, disk.member_id)};
  if (disk.request == Request::recover) return decide_requested_recovery(facts, clusters);
  if (const Cluster* rival = rival_cluster(facts, clusters)) return decide_beside_rival(facts, *rival);
  if (auto step = check_ownership(facts)) return *step;
  // etcd would call its old addresses for ever, and nobody would be told why.
  if (has_lost_all_addresses(facts)) {
    const MemberEntry& own = *entry_with_id(disk.database->members, disk.member_id);
    return wait(why::all_addresses_are_lost(disk.cluster_id, own.peer_urls));
  }
  if (auto step = check_upgrade(facts, ours)) return *step;
  const bool is_settled = ours != nullptr && ours->settled(disk.member_id, facts.self.peer_url);
  const Restart restart{.needs_promote = !is_settled};
  return check_for_damage(facts, ours, restart).value_or(Step{restart, why::disk_has_data(disk.member_id)});
}

Step decide_blank(const Facts& facts, const Clusters& clusters) {
  // A pod that is about to be scaled away would leave a dead member behind, which costs a vote.
  if (facts.sizing == Sizing::unanswered) return wait(why::size_is_needed(facts.size_problem));
  if (facts.past_wanted_size()) return wait(why::not_wanted(facts.self.ordinal, facts.wanted.size()));
  if (facts.disk.request == Request::recover) return decide_requested_recovery(facts, clusters);
  // Any etcd of ours that answers rules a founding out, even without a leader: its quorum may come back.
  if (clusters.empty()) return decide_founding(facts);
  if (facts.disk.request == Request::found_alone)
    return {DropRequest{}, why::cluster_answers_after_all(clusters[0].id)};
  // Joining one of two would strengthen a cluster that the operator may have to give up.
  if (const Reason two = two_leaders(clusters)) return wait(why::stop_one_cluster(two));
  const Cluster* ticketed = facts.disk.ticket ? cluster_with_id(clusters, facts.disk.ticket->cluster_id) : nullptr;
  return decide_joining(facts, clusters[0].has_leader || ticketed == nullptr ? clusters[0] : *ticketed);
}

// Where the others are a quorum without us, our start cannot revive a cluster that a recovery has replaced.
bool heard_a_quorum(const Facts& facts) {
  const auto clusters = find_clusters(facts);
  const Cluster* ours = cluster_with_id(clusters, facts.disk.cluster_id);
  if (ours == nullptr || clusters.size() > 1) return false;        // the other may yet show a leader
  if (ours->entry(facts.disk.member_id) == nullptr) return false;  // a tombstone may follow
  if (is_out_of_place(facts)) return false;                        // any peer may run on this data too
  if (changes_version(facts) && !all_of(ours->peers, &Version::known, &Peer::version)) return false;
  return ours->voters_that(&Cluster::answers, facts.disk.member_id) >= quorum_of(ours->voters());
}

// Another process with our name would answer at the URL of our old entry.
bool heard_our_old_url(const Facts& facts, Id member) {
  return none_of(facts.peers, [&](const Peer& peer) {
    const MemberEntry* entry = entry_with_id(peer.members(), member);
    return entry != nullptr && is_found(facts, *entry, Presence::silent);
  });
}

// A joining etcd asks the others' peer URLs in the order of their text, and exits if the first to answer lags behind.
// A peer that lags is often slow to answer too.
bool heard_whom_etcd_asks(const Facts& facts, const StartJoiner& join) {
  std::set<std::string> urls;
  for (const MemberEntry& entry : join.members)
    if (entry.id != join.member) urls.insert(entry.peer_urls.begin(), entry.peer_urls.end());
  for (const std::string& url : urls) {
    const auto peer = std::ranges::find(facts.peers, url, &Peer::url);
    if (peer != facts.peers.end() && !peer->runs_no_etcd()) return peer->presence == Presence::etcd;
  }
  return true;
}

}  // namespace

Step decide_start(const Facts& facts) {
  const Disk& disk = facts.disk;
  if (disk.content == Content::staged) return {InstallStaged{}, why::staged_data_is_complete()};
  if (disk.request == Request::rejoin) return decide_requested_rejoin(facts);
  const auto clusters = find_clusters(facts);
  if (disk.recovers_past_garbled_wal()) return decide_requested_recovery(facts, clusters);
  // It may hold votes and the only copy of a write, so it passes for neither data nor a blank disk.
  if (disk.garbled) return decide_with_garbled_wal(facts, clusters);
  if (disk.content == Content::unreadable) return wait(why::wal_is_unreadable(disk.problem));
  Step step = disk.has_data() ? decide_with_data(facts, clusters) : decide_blank(facts, clusters);
  INVARIANT((disk.blank() || !step.is<Found, StartFounder, StartJoiner, Restore, AddMember, RemoveMember>()));
  INVARIANT((disk.has_data() || !step.is<Restart, TryEtcd, SetAside>()));
  return step;
}

bool is_plain_restart(const Facts& facts) {
  return facts.disk.has_data() && facts.disk.request == Request::none && !is_out_of_place(facts) &&
         !changes_version(facts) && !has_died_in_trial(facts);
}

bool needs_log(const Facts& facts) {
  return facts.disk.has_data() &&
         (facts.disk.request == Request::recover || is_out_of_place(facts) || upgrade_needs_log(facts));
}

bool needs_size(const Facts& facts) {
  return facts.disk.blank() || facts.disk.request == Request::recover || is_out_of_place(facts);
}

bool needs_metrics(const Facts& facts, const Step& step) {
  if (step.is<AddMember, RemoveMember>()) return may_send_whole_log(facts, find_clusters(facts).at(0));
  return step.is<CompareHashes>();
}

std::optional<Step> add_without_survey(Facts& facts, Id removed) {
  for (Peer& peer : facts.peers) std::erase_if(peer.heard.list.members, [&](auto& one) { return one.id == removed; });
  Step step = decide_start(facts);
  const auto* add = std::get_if<AddMember>(&step.action);
  if (facts.disk.content != Content::nothing || add == nullptr || !add->as_learner) return std::nullopt;
  // One that is down may have come back blank since the survey, and then goes first.
  const auto clusters = find_clusters(facts);
  const auto answers = [&](const MemberEntry& entry) { return clusters[0].answers(entry.id); };
  return all_of(clusters[0].members(), answers) ? std::optional(std::move(step)) : std::nullopt;
}

bool heard_enough(const Facts& facts) {
  const Step step = decide_start(facts);
  // After a removal, DNS may tell of another process with our name.
  const bool heard_dns = !facts.disk.remains || facts.name_published;
  if (step.is<Restart, TryEtcd>()) return heard_a_quorum(facts);
  if (step.is<AddMember>()) return heard_dns;
  if (const auto* old = std::get_if<RemoveMember>(&step.action))
    return heard_our_old_url(facts, old->member) && heard_dns;
  if (const auto* join = std::get_if<StartJoiner>(&step.action)) return heard_whom_etcd_asks(facts, *join);
  return !step.is<Wait, OfferTicket, ListSnapshots, Found, Recover>();  // any peer may yet turn out to be etcd
}

Id member_started_by(const Facts& facts, const Action& start) {
  if (const auto* join = std::get_if<StartJoiner>(&start)) return join->member;
  if (facts.disk.has_data()) return facts.disk.member_id;
  const MemberEntries& founders = facts.disk.ticket.value().members;
  const auto own = std::ranges::find(founders, facts.self.name, &MemberEntry::name);
  return own == founders.end() ? 0 : own->id;
}

}  // namespace entrypoint
