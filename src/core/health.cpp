#include "core/health.h"

#include "core/explain.h"
#include "core/leaving.h"
#include "core/upgrading.h"
#include "core/warnings.h"

namespace entrypoint {
namespace {

// A learner can always go; of the voters, one must stay.
bool can_be_removed(const Cluster& cluster, const MemberEntry& entry) { return entry.learner || cluster.voters() > 1; }

std::string short_name_of(const Cluster& cluster, const MemberEntry& entry) {
  const auto first_label = [](const MemberEntry& one) { return one.name.substr(0, one.name.find('.')); };
  const std::string label = first_label(entry);
  return parse_number(label) || std::ranges::count(cluster.members(), label, first_label) > 1 ? entry.name : label;
}

const char* role_of(const Cluster& cluster, const MemberEntry& entry) {
  if (!entry.started()) return "unstarted";
  // Without its status, one that knows a leader might be the leader.
  if (!cluster.answers(entry.id) || (cluster.serves(entry.id) && cluster.status_of(entry.id) == nullptr))
    return "unreachable";
  return entry.learner ? "learner" : entry.id == cluster.leader ? "leader" : "follower";
}

MemberHealth examine(const Facts& facts, const Cluster& cluster, const MemberEntry& entry, const Alarms& alarms) {
  MemberHealth member{.entry = entry, .role = role_of(cluster, entry), .short_name = short_name_of(cluster, entry)};
  member.is_damaged = !cluster.answers(entry.id) && any_of(facts.peers, [&](const Peer& peer) {
    return entry.has_peer_url(peer.url) && peer.beacon().data && peer.beacon().data->is_damaged;
  });
  for (const Peer* peer : cluster.peers)
    if (peer->member_id == entry.id) member.version = std::max(member.version, peer->version());
  for (const auto& [id, alarm] : alarms.raised)
    if (id == entry.id) member.alarms.push_back(alarm);
  const Peer* own = cluster.status_of(entry.id);
  if (own == nullptr) {
    member.errors = {why_no_status(facts, cluster, entry)};
    return member;
  }
  const Status& status = own->status;
  const Metrics& metrics = own->heard.metrics;
  member.db_size = status.db_size;
  member.revision = status.revision;
  if (metrics.quota != 0 && metrics.quota != no_quota) member.quota = metrics.quota;
  if (metrics.fsync_p99 != 0ms) member.fsync_p99_ms = metrics.fsync_p99 / 1ms;
  if (status.db_size_in_use != 0) member.db_size_in_use = status.db_size_in_use;
  if (const Peer* leader = cluster.status_of(cluster.leader))
    member.lag = std::max(leader->status.index, status.index) - status.index;
  for (const std::string& error : status.errors) member.errors.push_back(why::quoted(error));
  for (const std::string& alarm : alarms.problem ? status.alarms : Texts()) member.errors.push_back(why::quoted(alarm));
  if (member.errors.empty() && !own->has_leader) member.errors = {why::it_has_no_leader()};
  return member;
}

// etcd lets members share a name, as after a start with another host's --name.
bool shares_its_name(const Cluster& cluster, const MemberEntry& entry) {
  return !entry.name.empty() && std::ranges::count(cluster.members(), entry.name, &MemberEntry::name) > 1;
}

// Whether it has told its status at another member's peer URL, and taken that one's name.
bool runs_in_anothers_place(const Cluster& cluster, const MemberEntry& entry) {
  return any_of(cluster.peers, [&](const Peer* peer) {
    const auto is_listed_there = [&](const MemberEntry& other) {
      return other.id != entry.id && other.has_peer_url(peer->url);
    };
    return peer->member_id == entry.id && peer->status.term != 0 && peer->name == entry.name &&
           any_of(cluster.members(), is_listed_there);
  });
}

// The other member with whose data a pod waits at this member entry's peer URL, or null.
const MemberEntry* held_in_place_of(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  for (const Peer& peer : facts.peers) {
    const auto& held = peer.beacon().data;
    if (held && entry.has_peer_url(peer.url) && held->member_id != entry.id) return cluster.entry(held->member_id);
  }
  return nullptr;
}

// The member whose peer URL this member entry has, while another runs it. Empty unless volumes were copied or swapped.
std::string rightful_owner(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  const Member* at_its_url = first_that(facts.wanted, [&](auto& one) { return entry.has_peer_url(one.peer_url); });
  if (at_its_url != nullptr && at_its_url->name != entry.name && facts.wants(entry.name) &&
      (!shares_its_name(cluster, entry) || runs_in_anothers_place(cluster, entry)))
    return at_its_url->name;
  // Without the settings: another member serves its clients from that host, and is itself listed elsewhere.
  const auto is_split = [](const MemberEntry& one) {
    return one.started() && host_of(one.client_urls.front()) != host_of(one.peer_urls.front());
  };
  for (const MemberEntry& other : cluster.members())
    if (is_split(entry) && is_split(other) && host_of(other.client_urls.front()) == host_of(entry.peer_urls.front()))
      return other.label();
  return {};
}

// Two URLs of one kind lead to two processes, while a name and an address, or IPv4 and IPv6, may lead to the same.
Reason duplicates_of(const Cluster& cluster, const MemberEntry& entry) {
  for (const Peer* one : cluster.peers) {
    for (const Peer* other : cluster.peers) {
      if (one->url >= other->url || one->member_id != entry.id || other->member_id != entry.id) continue;
      // Until its client port answers, a peer is only taken for the member that is listed there.
      if ((one->status.term == 0 || other->status.term == 0) && runs_in_anothers_place(cluster, entry)) continue;
      const auto kind = [](const Peer* peer) {
        return !peer->is_bare_address() ? 0 : peer->url.find('[') == std::string::npos ? 4 : 6;
      };
      const bool named_apart = one->source == Source::name && other->source == Source::name;
      if (named_apart || (kind(one) != 0 && kind(one) == kind(other)))
        return why::finding_duplicate(entry.label(), one->url, other->url);
    }
  }
  return {};
}

// Empty unless the member has moved. One that has yet to get the new settings still answers where it is listed.
std::string unlisted_url_of(const Facts& facts, const Cluster& cluster, const MemberEntry& entry) {
  if (entry.id == facts.disk.member_id) return entry.has_peer_url(facts.self.peer_url) ? "" : facts.self.peer_url;
  std::string url;
  for (const Peer* peer : cluster.peers) {
    if (peer->member_id != entry.id) continue;
    if (entry.has_peer_url(peer->url)) return {};
    if (peer->source == Source::name && peer->name == entry.name) url = peer->url;
  }
  return url;
}

// The gravest, or one without a code.
Finding problem_of(const Facts& facts, const Cluster& cluster, const MemberHealth& member, const Reason& remove) {
  const MemberEntry& entry = member.entry;
  const std::string name = entry.label();
  if (const Reason twice = duplicates_of(cluster, entry)) return {"duplicate_member", twice};
  if (const auto owner = rightful_owner(facts, cluster, entry); !owner.empty())
    return {"wrong_volume", why::finding_wrong_volume(name, owner)};
  if (is_unwanted(facts, entry)) return {"unwanted", why::past_wanted_size(name, facts.wanted.size()), remove};
  if (member.is_damaged) return {"damaged_data", why::finding_damaged(name, member.errors)};
  if (!entry.started()) return {"unstarted", why::finding_unstarted(name), remove};
  if (!cluster.answers(entry.id)) {
    if (const auto* held = held_in_place_of(facts, cluster, entry))
      return {"wrong_volume", why::finding_waits_on_wrong_volume(name, held->label())};
    if (is_found(facts, entry, Presence::blank) && !cluster.has_leader)
      return {"unreachable", why::finding_blank(name)};
    if (is_found(facts, entry, Presence::holder))
      return {"unreachable", why::finding_waits(name, member.errors), why::type_dry_run(entry.name)};
    if (entry.id == cluster.leader) return {"unreachable", why::finding_unreachable_leader(name, member.errors)};
    return {"unreachable", why::finding_unreachable(name, member.errors), remove};
  }
  // Its pod waits, while one that was deleted by force still answers at the member's old address.
  for (const Peer& peer : facts.peers)
    if (const auto& held = peer.beacon().data; held && held->member_id == entry.id && peer.beacon().name == entry.name)
      return {"unreachable", why::finding_waits(name, {why::it_waits_with(held->what)}), why::type_dry_run(entry.name)};
  if (!member.errors.empty() && cluster.has_leader) return {"member_error", why::finding_errors(name, member.errors)};
  const MemberEntry* leader = cluster.entry(cluster.leader);
  if (entry.learner)
    return {"learner", why::finding_learner(name), why::type_reconcile(leader == nullptr ? Text() : leader->name)};
  const std::string url = unlisted_url_of(facts, cluster, entry);
  if (url.empty()) return {};
  const Text where = entry.id == facts.disk.member_id ? "" : entry.name;
  return {"old_peer_url", why::finding_old_url(name, entry.peer_urls, url), why::type_promote(where)};
}

void check_member(const Facts& facts, const Cluster& cluster, const MemberHealth& member, Health& health) {
  const MemberEntry& entry = member.entry;
  const bool can_go = cluster.has_leader && can_be_removed(cluster, entry);
  const Reason remove = can_go ? why::type_remove(handle_of(cluster, entry)) : Reason{};
  if (const Finding found = problem_of(facts, cluster, member, remove); found.message)
    health.problems.push_back({found.code, found.message, found.command, entry.id});
  if (shares_its_name(cluster, entry))
    health.notes.push_back({"shared_name", why::finding_shared_name(entry.label(), entry.peer_urls), {}, entry.id});
  if (!facts.self.name.empty() && !is_of_this_service(facts, entry))
    health.notes.push_back({"outsider", why::finding_outsider(entry.label()), remove, entry.id});
  if (const Peer* peer = cluster.status_of(entry.id)) warn_of_member(member, *peer, health);
}

// Also those of members that are gone, which outlive them.
void check_alarms(const Cluster& cluster, const Alarms& alarms, Health& health) {
  for (const auto& [id, alarm] : alarms.raised) {
    const MemberEntry* entry = cluster.entry(id);
    const bool full = alarm == "NOSPACE";
    Reason cure = entry != nullptr && full ? why::type_compact() : why::type_disarm();
    if (entry != nullptr && !full && can_be_removed(cluster, *entry))
      cure = why::type_both(why::type_remove(handle_of(cluster, *entry)), cure);
    const Reason finding = why::finding_alarm(entry == nullptr ? hex(id) : entry->label(), alarm);
    health.problems.push_back(
        {"alarm", both(finding, full && entry != nullptr ? why::make_space_first() : Reason{}), cure, id});
  }
  if (cluster.has_leader && alarms.problem)
    health.problems.push_back({"alarms_unknown", why::finding_alarms_unknown(alarms.problem)});
}

void check_cluster(const Facts& facts, const Clusters& clusters, const Cluster& cluster, Health& health) {
  for (const Cluster& other : clusters) {
    if (other.id == cluster.id || !other.has_leader) continue;
    health.problems.push_back({"second_cluster", why::finding_second_cluster(other.id), why::type_rejoin()});
  }
  if (const Reason next = next_step_of_upgrade(cluster)) health.notes.push_back({"mixed_versions", next});
  if (cluster.has_leader) return;
  if (clusters[0].has_leader || cluster.quorum_answers()) {
    const Reason cause = clusters[0].has_leader ? why::finding_outlived() : why::finding_no_leader();
    return health.problems.push_back({"no_quorum", cause});
  }
  health.problems.push_back({"no_quorum", advise_recovery(facts, cluster, why::finding_no_quorum),
                             advise_recovery(facts, cluster, why::type_recover)});
}

void check_disk(const Disk& disk, const Cluster& cluster, Health& health) {
  if (disk.request != Request::none) health.notes.push_back({"request_pending", why::finding_request()});
  if (disk.denied) {
    health.notes.push_back({"disk_unknown", why::finding_disk_unknown(disk.problem)});
  } else if (disk.content == Content::unreadable) {
    health.problems.push_back({"wal_unreadable", why::finding_unreadable_wal(disk.problem), why::type_rejoin()});
  } else if (disk.has_data() && disk.cluster_id != cluster.id) {
    health.problems.push_back({"foreign_data", why::finding_foreign_data(disk.cluster_id), why::type_rejoin()});
  }
}

void check_size(const Facts& facts, const Cluster& cluster, Health& health) {
  std::vector<Member> wanted = facts.wanted;
  // Without a size, every pod that waits counts as wanted.
  for (const Peer& peer : facts.peers) {
    if (facts.sizing == Sizing::known || !peer.waits() || !is_neighbour(facts, peer.beacon())) continue;
    if (std::ranges::count(wanted, peer.beacon().name, &Member::name) == 0)
      wanted.push_back({peer.beacon().name, peer.url});
  }
  for (const Member& member : wanted) {
    const auto runs_for_it = [&](const MemberEntry& one) { return one.belongs_to(member) && cluster.answers(one.id); };
    if (waits_to_join(facts, member) && any_of(cluster.members(), runs_for_it)) {
      health.problems.push_back({"missing", why::finding_namesake(member.name), why::type_dry_run(member.name)});
    } else if (!is_listed(cluster.members(), member)) {
      health.problems.push_back({"missing", why::finding_missing(member.name), why::type_dry_run(member.name)});
    }
  }
  if (facts.sizing == Sizing::unanswered)
    health.notes.push_back({"size_unknown", why::size_is_unknown(facts.size_problem)});
}

}  // namespace

Health assess(const Facts& facts, const Alarms& alarms) {
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_at_hand(facts, clusters);
  if (cluster == nullptr) {
    const Reason command = facts.self.name.empty() ? Reason{} : why::type_dry_run(Text());
    return {.problems = {{"no_cluster", nobody_answers(facts), command}}};
  }
  const std::size_t serving = cluster->has_leader ? cluster->voters_that(&Cluster::serves) : 0;
  Health health{cluster->id, cluster->leader, cluster->has_leader, cluster->voters()};
  health.failures_tolerated = serving - std::min(serving, quorum_of(cluster->voters()));
  health.own_member = facts.disk.member_id;
  check_cluster(facts, clusters, *cluster, health);
  check_disk(facts.disk, *cluster, health);
  check_alarms(*cluster, alarms, health);
  for (const MemberEntry& entry : cluster->members()) health.members.push_back(examine(facts, *cluster, entry, alarms));
  // The shorter first, so that etcd-9 comes before etcd-10.
  std::ranges::sort(health.members, {}, [](const MemberHealth& member) {
    return std::tuple(member.entry.name.empty(), member.entry.name.size(), member.entry.label());
  });
  for (const MemberHealth& member : health.members) check_member(facts, *cluster, member, health);
  check_size(facts, *cluster, health);
  return health;
}

}  // namespace entrypoint
