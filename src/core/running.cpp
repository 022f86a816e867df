#include "core/running.h"

#include "core/explain.h"
#include "core/ownership.h"

namespace entrypoint {
namespace {

Step wait_for_own_etcd(const Facts& facts) {
  const Peer* peer = peer_named(facts, facts.self);
  return wait(why::etcd_does_not_run(peer == nullptr ? why::no_answer() : explain(*peer)));
}

}  // namespace

Step decide_promotion(const Facts& facts) {
  const Id us = facts.disk.member_id;
  if (!facts.disk.has_data()) return wait(why::no_log_yet());
  // From now on this ID may vote, so a disk that loses its WAL must not find the ticket and start under it again.
  if (const auto& ticket = facts.disk.ticket)
    return {SpendTicket{ticket->founding() && ticket->cluster_id == facts.disk.cluster_id}, why::is_a_voter(us)};
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_with_id(clusters, facts.disk.cluster_id);
  if (cluster != nullptr && cluster->removed_us()) return refuse(why::cluster_removed_us(cluster->id, us));
  // etcd would promote a learner that died a moment ago.
  if (cluster == nullptr || own_etcd(facts) == nullptr) return wait_for_own_etcd(facts);
  if (cluster->settled(us, facts.self.peer_url)) return done(why::is_a_voter(us));
  // An update of the peer URL would take the member away from it.
  if (const Peer* duplicate = duplicate_of_us(facts)) return wait(why::runs_twice(us, duplicate->url));
  if (!cluster->has_leader) return wait(why::no_leader(cluster->id));

  const MemberEntry* entry = cluster->entry(us);
  if (entry == nullptr || !entry->started()) return wait(why::has_not_caught_up());
  // etcd would also promote a learner that was in sync before a restart, and cannot reach the leader now.
  const bool needed = cluster->voters_that(&Cluster::follows, us) < quorum_of(cluster->voters() + 1);
  const Peer& own = *own_etcd(facts);
  const bool can_tell = !own.error || !own.client_url.empty();  // not where its client URL leads elsewhere
  if (entry->learner && needed && can_tell && !cluster->follows(us)) return wait(why::does_not_follow_yet());
  // In this order, since etcd corrupts a learner whose URL is updated.
  if (entry->learner) return cluster->call(PromoteLearner{us}, why::learner_runs(entry->label()));
  if (!entry->has_peer_url(facts.self.peer_url))
    return cluster->call(UpdatePeerUrl{us}, why::listed_elsewhere(entry->peer_urls, facts.self.peer_url));
  const bool leader_says_so = cluster->leader == cluster->best_informed->member_id && cluster->leader != 0;
  return leader_says_so ? done(why::is_a_voter(us)) : wait(why::lists_disagree());
}

// A ready pod gets clients, and lets a rollout stop the next one. So it must be one that the quorum can count on.
Step decide_readiness(const Facts& facts) {
  const Disk& disk = facts.disk;
  if (disk.content == Content::unreadable) return wait(why::wal_is_unreadable(disk.problem));
  if (!disk.has_data()) return wait(why::has_not_joined());
  const auto clusters = find_clusters(facts);
  if (const Cluster* rival = rival_cluster(facts, clusters))
    return wait(why::beside_a_rival(disk.cluster_id, rival->id));
  const Peer* own = own_etcd(facts);
  if (own == nullptr) return wait_for_own_etcd(facts);
  const MemberEntry* entry = entry_with_id(own->members(), disk.member_id);
  if (entry == nullptr || !entry->started()) return wait(why::has_not_caught_up());
  if (entry->learner) return wait(why::is_still_a_learner());
  if (!entry->has_peer_url(facts.self.peer_url)) return wait(why::has_old_peer_url());
  if (const Peer* duplicate = duplicate_of_us(facts)) return wait(why::runs_twice(entry->id, duplicate->url));
  if (!own->has_leader) return wait(why::does_not_serve(own->error ? own->error : why::no_answer()));
  return done(why::serves(entry->id));
}

Step decide_snapshot(const Facts& facts, std::vector<Contact>& sources) {
  const auto clusters = find_clusters(facts);
  if (const Reason two = two_leaders(clusters)) return refuse(why::choose_one_cluster(two));
  std::map<std::pair<bool, std::string>, Contact> ranked;
  for (const Peer* peer : clusters.empty() ? std::vector<const Peer*>() : clusters[0].peers) {
    // The checksum would cover the damage, and such a snapshot would be restored first and rotate the good ones away.
    if (peer->status.corrupt) return refuse(why::no_snapshot_of_corruption());
    const MemberEntry* entry = clusters[0].entry(peer->member_id);
    if (!peer->has_leader || peer->client_url.empty() || (entry != nullptr && entry->learner)) continue;
    const bool may_lead = !is_direct(clusters[0], *peer) || peer->member_id == peer->status.leader;
    ranked[{may_lead, peer->client_url}] = {peer->client_url, peer->version()};
  }
  for (const auto& [rank, contact] : ranked) sources.push_back(contact);
  if (!sources.empty()) return done({});
  Reasons answers;
  for (const Peer& peer : facts.peers) answers.push_back(explain(peer));
  return wait(why::no_member_has_a_leader(answers));
}

}  // namespace entrypoint
