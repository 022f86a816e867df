#include "core/explain.h"

#include "core/ownership.h"

namespace entrypoint {

Reason explain(const Disk& disk) {
  if (disk.remains) return disk.remains;
  if (disk.blank()) return disk.content == Content::nothing ? why::a_blank_disk() : why::a_disk_with_leftovers();
  if (disk.has_data()) return why::the_data_of(disk.member_id, disk.cluster_id);
  return disk.content == Content::staged ? why::staged_data() : why::an_unreadable_wal();
}

Reason explain(const Peer& peer) {
  const std::string& who = peer.name.empty() ? peer.url : peer.name;
  if (peer.presence == Presence::unresolved) return why::peer_is_unresolved(who);
  if (peer.presence == Presence::refused) return why::peer_refuses(who);
  if (peer.presence == Presence::blank) return why::peer_is_blank(who, peer.beacon().name);
  if (peer.presence == Presence::holder) return why::peer_holds(peer.beacon().name, peer.beacon().data->what);
  if (peer.presence == Presence::etcd) return why::peer_runs(who, peer.cluster_id);
  if (peer.heard.problem.cause == Cause::bare_503) return why::peer_answers_503(who);
  return peer.error ? why::peer_fails(who, peer.error) : why::peer_is_silent(who);
}

Reason explain(const Facts& facts) {
  Reasons seen;
  for (const Cluster& cluster : find_clusters(facts)) {
    const auto up = count_if(cluster.members(), [&](const auto& one) { return cluster.answers(one.id); });
    const auto& pattern = cluster.has_leader ? why::members_with_a_leader : why::members_without_a_leader;
    seen.push_back(pattern(static_cast<Count>(up), cluster.members().size(), cluster.id));
  }
  return why::situation(facts.self.name, explain(facts.disk), seen.empty() ? Reasons{why::no_cluster()} : seen);
}

std::string name_of(const Reason& reason) {
  const Reason* first = &reason;
  while (first->is(why::both) || first->is(why::also)) first = &std::get<Reasons>(first->details.front()).front();
  return *first ? first->kind->name : "";
}

ToRemove handle_of(const Cluster& cluster, const MemberEntry& entry) {
  const bool is_unique = std::ranges::count(cluster.members(), entry.name, &MemberEntry::name) == 1;
  return is_unique && is_plain_word(entry.name) ? entry.name : hex(entry.id);
}

Reason advise_recovery(const Facts& facts, const Cluster& cluster, const Why<OnMember, Reason>& pattern) {
  const bool here = facts.disk.has_data() && facts.disk.cluster_id == cluster.id && owner_of(facts) != Owner::another;
  const auto other = std::ranges::find_if(cluster.members(), [&](const MemberEntry& entry) {
    return !entry.learner && cluster.answers(entry.id) && is_plain_word(entry.name);
  });
  const std::string name = here ? facts.self.name : other == cluster.members().end() ? "" : other->name;
  return pattern(name, name.empty() ? Reason{} : why::such_as(name));
}

Reason no_quorum(const Facts& facts, const Cluster& cluster) {
  const Peer& best = *cluster.best_informed;
  const bool is_new = !facts.lasted({Condition::Kind::leaderless, cluster.id}, time_to_elect);
  if (cluster.quorum_answers() && !best.client_url.empty() && is_new) return why::electing(cluster.id);
  const Reason doubt = !best.error && best.client_url.empty() ? why::no_client_port_answers() : best.error;
  return why::no_quorum(cluster.id, doubt ? why::that_we_can_see(doubt) : Reason{},
                        advise_recovery(facts, cluster, why::bring_voters_back));
}

Reason unreachable_voter(const Cluster& cluster, const MemberEntry& entry) {
  if (entry.id == cluster.leader) return why::leader_is_unreachable(entry.label(), entry.peer_urls);
  return why::voter_is_down(entry.label(), handle_of(cluster, entry));
}

Reason why_no_status(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  for (const Peer* peer : cluster.peers)
    if (peer->member_id == entry.id && peer->error) return peer->error;
  if (cluster.answers(entry.id)) return why::its_client_port_is_silent();
  if (is_found(facts, entry, Presence::blank)) return why::its_disk_is_blank();
  if (is_found(facts, entry, Presence::etcd)) return why::another_etcd_is_there();
  for (const Peer& peer : facts.peers) {
    if (entry.has_peer_url(peer.url) && peer.beacon().data) return why::it_waits_with(peer.beacon().data->what);
    if (entry.has_peer_url(peer.url) && peer.error) return peer.error;
  }
  return why::no_answer();
}

Reason nobody_answers(const Facts& facts) {
  Reasons answers;
  for (const Peer& peer : facts.peers)
    if (!peer.is_bare_address()) answers.push_back(explain(peer));
  return why::nobody_answers(answers);
}

}  // namespace entrypoint
