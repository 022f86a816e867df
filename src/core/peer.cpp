#include "core/peer.h"

namespace entrypoint {
namespace {

Presence presence_of(const Heard& heard, Id cluster) {
  if (!heard.beacon.name.empty()) return heard.beacon.data ? Presence::holder : Presence::blank;
  if (heard.list.cluster_id != 0) return heard.list.cluster_id == cluster ? Presence::etcd : Presence::silent;
  if (heard.problem.cause == Cause::refused) return Presence::refused;
  return heard.problem.cause == Cause::unresolved ? Presence::unresolved : Presence::silent;
}

// An advertised client URL, such as one of localhost, may lead to somebody else. Its leader would then be taken for
// this member's, and our calls would go to another cluster.
bool status_is_its_own(const Peer& peer) {
  const Heard& heard = peer.heard;
  return heard.status.cluster_id == peer.cluster_id &&
         (heard.status.member_id == peer.member_id || host_of(heard.client_url) == host_of(peer.url));
}

}  // namespace

const MemberEntry* Peer::own_entry() const {
  const MemberEntry* entry = first_that(members(), [&](const MemberEntry& listed) { return listed.has_peer_url(url); });
  return entry == nullptr && !name.empty() ? first_with(members(), name, &MemberEntry::name) : entry;
}

void conclude(Peer& peer) {
  const Heard& heard = peer.heard;
  const MemberEntry* entry = peer.own_entry();
  peer.cluster_id = peer.expected_cluster != 0 ? peer.expected_cluster : heard.list.cluster_id;
  peer.presence = presence_of(heard, peer.cluster_id);
  peer.member_id = entry != nullptr ? entry->id : heard.list.answering;
  // A refusal for want of a login is no news where we sent none.
  Problem problem =
      heard.status_problem.cause != Cause::none && !heard.anonymously ? heard.status_problem : heard.problem;
  if (heard.health && problem.cause == Cause::none) problem = *heard.health;
  peer.error = problem.cause == Cause::none ? Reason{} : why::quoted(std::move(problem.text));

  peer.has_leader = heard.health && heard.health->cause == Cause::none;
  bool answers_there = peer.has_leader || (heard.health && heard.health->is_refusal());
  if (heard.status.member_id != 0 && !status_is_its_own(peer)) {
    peer.error = why::client_url_leads_elsewhere();
  } else if (heard.status.member_id != 0) {
    peer.presence = Presence::etcd;
    peer.status = heard.status;
    peer.member_id = heard.status.member_id;
    peer.has_leader = heard.status.leader != 0;
    answers_there = true;
  }
  if (peer.status.index == 0 && !heard.may_be_anothers) peer.status.index = heard.metrics.log_length;
  if (answers_there && !heard.anonymously) peer.client_url = heard.client_url;
}

}  // namespace entrypoint
