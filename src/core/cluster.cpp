#include "core/cluster.h"

namespace entrypoint {
namespace {

// A learner never campaigns, so it goes on naming its last leader however long that is gone.
bool vouches_for_leader(const Peer& peer) {
  const MemberEntry* own = entry_with_id(peer.members(), peer.member_id);
  return peer.has_leader && (own == nullptr || !own->learner);
}

auto how_well_informed(const Peer& peer) {
  const bool leads = peer.status.leader != 0 && peer.status.leader == peer.member_id;
  return std::tuple(!peer.members().empty(), vouches_for_leader(peer), peer.status.term, leads, peer.status.index,
                    count_if(peer.members(), &MemberEntry::started));
}

// Followers name a dead leader until the next election, and a call that they forward to it hangs.
bool leader_is_gone(const Facts& facts, const Cluster& cluster, Id leader) {
  const MemberEntry* entry = cluster.entry(leader);
  return entry != nullptr && !cluster.answers(leader) &&
         (is_found(facts, *entry, Presence::blank) || is_found(facts, *entry, Presence::holder) ||
          is_found(facts, *entry, Presence::refused));
}

Cluster gather(const Facts& facts, const Peer& first) {
  Cluster cluster{
      .id = first.cluster_id, .best_informed = &first, .unhealthy_refusals = facts.memory.unhealthy_refusals};
  cluster.peers.reserve(facts.peers.size());
  for (const Peer& peer : facts.peers) {
    if (peer.presence != Presence::etcd || peer.cluster_id != cluster.id) continue;
    cluster.peers.push_back(&peer);
    if (how_well_informed(peer) > how_well_informed(*cluster.best_informed)) cluster.best_informed = &peer;
  }
  const Peer& best = *cluster.best_informed;
  cluster.has_leader = vouches_for_leader(best) && !leader_is_gone(facts, cluster, best.status.leader);
  cluster.leader = cluster.has_leader ? best.status.leader : 0;
  return cluster;
}

// Exactly one label before the Service's name: a longer name may be another namespace's.
bool is_under(std::string_view host, std::string_view service) {
  return !service.empty() && host.size() > service.size() && host.ends_with(service) &&
         host.find('.') == host.size() - service.size() - 1;
}

bool names_this_service(const Facts& facts, const MemberEntries& members) {
  return any_of(members, [&](const MemberEntry& entry) { return is_of_this_service(facts, entry); });
}

}  // namespace

std::size_t Cluster::voters() const {
  return static_cast<std::size_t>(std::ranges::count(members(), false, &MemberEntry::learner));
}

bool Cluster::answers(Id member) const { return first_with(peers, member, &Peer::member_id) != nullptr; }

bool Cluster::serves(Id member) const {
  return any_of(peers, [&](const Peer* peer) { return peer->member_id == member && peer->has_leader; });
}

// A member that is cut off names the leader of an old term for a while, and a quorum that counts on it is none.
bool Cluster::follows(Id member) const {
  return any_of(peers, [&](const Peer* peer) {
    const std::uint64_t term = peer->status.term;
    return peer->member_id == member && peer->has_leader && (term == 0 || term >= best_informed->status.term);
  });
}

std::size_t Cluster::voters_that(bool (Cluster::*test)(Id) const, Id without) const {
  const auto counts = [&](const MemberEntry& one) {
    return !one.learner && one.id != without && (this->*test)(one.id);
  };
  return static_cast<std::size_t>(count_if(members(), counts));
}

bool Cluster::takes_calls(Id member) const {
  return any_of(peers, [&](auto* peer) { return peer->member_id == member && !peer->client_url.empty(); });
}

const Peer* Cluster::status_of(Id member) const {
  const Peer* found = nullptr;
  for (const Peer* peer : peers)
    if (peer->member_id == member && peer->status.term != 0 && (found == nullptr || is_direct(*this, *peer)))
      found = peer;
  return found;
}

std::optional<Contact> Cluster::contact_of(Id member) const {
  const Peer* peer = status_of(member);
  if (peer == nullptr || !is_direct(*this, *peer) || !follows(member)) return std::nullopt;
  return Contact{peer->client_url, peer->version()};
}

bool is_direct(const Cluster& cluster, const Peer& peer) {
  const MemberEntry* entry = cluster.entry(peer.member_id);
  return entry != nullptr && first_with(entry->client_urls, peer.client_url) != nullptr;
}

bool Cluster::settled(Id member, std::string_view peer_url) const {
  bool started = false;  // a joiner that has not synced shows everyone as an unstarted voter
  for (const Peer* peer : peers) {
    const MemberEntry* listed = entry_with_id(peer->members(), member);
    if (listed == nullptr) continue;
    if (listed->learner || !listed->has_peer_url(peer_url)) return false;
    started = started || listed->started();
  }
  return started;
}

bool Cluster::removed_us() const { return any_of(peers, &Heard::tombstone, &Peer::heard); }

bool Cluster::has_current_list(const Peer& peer) const {
  return peer.cluster_id == id && peer.members().size() == members().size() &&
         all_of(peer.members(), [&](const MemberEntry& listed) {
           return entry(listed.id) != nullptr && entry(listed.id)->peer_urls == listed.peer_urls;
         });
}

std::optional<Contact> Cluster::find_contact(Id leaving, bool is_judged) const {
  const Peer* chosen = nullptr;
  std::map<Id, const Peer*> up_to_date;
  for (const Peer* peer : peers) {
    const MemberEntry* listed = entry(peer->member_id);
    const bool is_voter = listed == nullptr ? peer->member_id == 0 : !listed->learner && listed->id != leaving;
    if (!is_voter || !peer->has_leader || peer->client_url.empty()) continue;
    if (chosen == nullptr || how_well_informed(*peer) > how_well_informed(*chosen)) chosen = peer;
    if (has_current_list(*peer)) up_to_date.emplace(peer->member_id, peer);
  }
  // Each etcd judges health by its own connections. One late dial to a pod's old address makes it count that pod as
  // down for good, although they talk.
  if (is_judged && unhealthy_refusals > 0 && !up_to_date.empty() && voters_that(&Cluster::follows) == voters())
    chosen = std::next(up_to_date.begin(), static_cast<std::ptrdiff_t>(unhealthy_refusals % up_to_date.size()))->second;
  return chosen == nullptr ? std::nullopt : std::optional<Contact>({chosen->client_url, chosen->version()});
}

Reason Cluster::why_no_contact() const {
  const auto failed = std::find_if(peers.rbegin(), peers.rend(), [](const Peer* peer) { return bool(peer->error); });
  return why::no_voter_takes_calls(id, failed == peers.rend() ? why::no_answer() : (*failed)->error);
}

bool is_of_this_service(const Facts& facts, const MemberEntry& entry) {
  return entry.belongs_to(facts.self) || is_under(entry.name, facts.service) ||
         any_of(entry.peer_urls, [&](const auto& url) { return is_under(host_of(url), facts.service); }) ||
         any_of(facts.wanted, [&](const Member& member) { return entry.belongs_to(member); });
}

std::optional<std::size_t> pod_ordinal(const Facts& facts, std::string_view name) {
  const std::string_view own = std::string_view(facts.self.name).substr(0, facts.self.name.find('.'));
  const std::string_view prefix = own.substr(0, own.find_last_not_of("0123456789") + 1);
  if (!is_under(name, facts.service) || !name.starts_with(prefix)) return std::nullopt;
  return parse_number(name.substr(prefix.size(), name.find('.') - prefix.size()));
}

bool is_neighbour(const Facts& facts, const Beacon& beacon) {
  return beacon.name == facts.self.name || is_under(beacon.name, facts.service) || facts.wants(beacon.name);
}

bool concerns_us(const Facts& facts, const Peer& peer) {
  return peer.presence == Presence::etcd &&
         (peer.source == Source::endpoint || peer.cluster_id == facts.disk.cluster_id ||
          names_this_service(facts, peer.members()));
}

Clusters find_clusters(const Facts& facts) {
  Clusters clusters;
  for (const Peer& peer : facts.peers) {
    const bool is_new = cluster_with_id(clusters, peer.cluster_id) == nullptr;
    if (is_new && concerns_us(facts, peer)) clusters.push_back(gather(facts, peer));
  }
  std::ranges::sort(clusters, {}, [](const Cluster& cluster) { return std::pair(!cluster.has_leader, cluster.id); });
  return clusters;
}

const Cluster* cluster_with_id(const Clusters& clusters, Id id) { return first_with(clusters, id, &Cluster::id); }

const Cluster* cluster_at_hand(const Facts& facts, const Clusters& clusters) {
  const Cluster* ours = cluster_with_id(clusters, facts.disk.cluster_id);
  return ours != nullptr || clusters.empty() ? ours : &clusters.front();
}

Reason two_leaders(const Clusters& clusters) {
  return clusters.size() > 1 && clusters[1].has_leader ? why::two_leaders(clusters[0].id, clusters[1].id) : Reason{};
}

const Cluster* rival_cluster(const Facts& facts, const Clusters& clusters) {
  return first_that(clusters, [&](const Cluster& cluster) {
    return cluster.id != facts.disk.cluster_id && cluster.has_leader && names_this_service(facts, cluster.members());
  });
}

const Peer* peer_named(const Facts& facts, const Member& member) {
  return first_with(facts.peers, member.name, &Peer::name);
}

// A stale DNS record may lead to another blank pod, whose beacon proves nothing about this member's disk.
const Beacon* beacon_of(const Facts& facts, const Member& member) {
  const Peer* peer = peer_named(facts, member);
  const bool proven = peer != nullptr && peer->presence == Presence::blank && peer->beacon().name == member.name;
  return proven ? &peer->beacon() : nullptr;
}

bool waits_to_join(const Facts& facts, const Member& member) {
  const Peer* peer = peer_named(facts, member);
  return peer != nullptr && peer->beacon().name == member.name && (!peer->beacon().data || peer->beacon().data->joins);
}

const Peer* own_etcd(const Facts& facts) {
  const Peer* peer = peer_named(facts, facts.self);
  const bool is_ours = peer != nullptr && peer->presence == Presence::etcd && peer->cluster_id == facts.disk.cluster_id;
  return is_ours ? peer : nullptr;
}

bool is_found(const Facts& facts, const MemberEntry& entry, Presence presence) {
  const auto fits = [&](const Peer& peer) { return peer.presence == presence && entry.has_peer_url(peer.url); };
  return any_of(facts.peers, fits);
}

}  // namespace entrypoint
