#include "core/ownership.h"

#include "core/explain.h"
#include "core/removing.h"

namespace entrypoint {
namespace {

const MemberEntry* stored_entry(const Disk& disk) {
  return disk.database ? entry_with_id(disk.database->members, disk.member_id) : nullptr;
}

std::optional<MemberEntry> last_user_of(const Disk& disk) {
  if (disk.last_start) return MemberEntry{disk.member_id, disk.last_start->name, {disk.last_start->peer_url}};
  const MemberEntry* entry = stored_entry(disk);
  return entry == nullptr ? std::nullopt : std::optional(*entry);
}

// Of a pod's name under any Service, since volumes are also restored into another namespace.
std::optional<std::size_t> ordinal_in(const Facts& facts, std::string_view name) {
  return pod_ordinal(facts, std::string(name.substr(0, name.find('.'))) + "." + facts.service);
}

bool is_listed_elsewhere(const Facts& facts) {
  const MemberEntry* entry = stored_entry(facts.disk);
  return entry != nullptr && !entry->has_peer_url(facts.self.peer_url);
}

// Whether a member of these settings would listen there.
bool is_current(const Facts& facts, std::string url) {
  if (first_with(facts.wanted, url, &Member::peer_url) != nullptr) return true;
  const std::string host(host_of(url));
  return pod_ordinal(facts, host) && url.replace(url.find(host), host.size(), facts.self.name) == facts.self.peer_url;
}

std::size_t stored_voters(const Disk& disk) {
  return disk.database
             ? static_cast<std::size_t>(std::ranges::count(disk.database->members, false, &MemberEntry::learner))
             : 0;
}

// The copy adds nothing to a cluster that runs without it and has got at least as far.
bool is_spare_copy(const Facts& facts, const Peer& original) {
  const bool is_wanted = original.source == Source::name || pod_ordinal(facts, host_of(original.url));
  const bool is_as_far = original.status.term == 0 || original.status.index >= facts.disk.index();
  return is_wanted && original.has_leader && is_as_far && !objection_to_rejoin(facts);
}

// Several pods may have been given copies of a stranger's data, and the first of them keeps it. The data of a sole
// voter makes a leader at once, so that takes a word from every wanted member.
std::optional<Step> wait_for_other_copies(const Facts& facts, const Reason& whose) {
  const Disk& disk = facts.disk;
  const bool would_lead = stored_voters(disk) == 1;
  if (would_lead && facts.sizing == Sizing::unanswered) return wait(why::size_is_unknown(facts.size_problem));
  if (would_lead && facts.past_wanted_size()) return wait(why::past_wanted_size(facts.self.name, facts.wanted.size()));
  for (const Member& member : facts.wanted) {
    const Peer* peer = peer_named(facts, member);
    if (peer == nullptr || member.name == facts.self.name) continue;
    const auto& held = peer->beacon().data;
    if (held && held->member_id == disk.member_id && member.ordinal < facts.self.ordinal)
      return wait(why::another_keeps_the_copy(whose, member.name));
    // A stale name may lead to another pod, whose beacon says nothing of this member.
    const bool heard = peer->beacon().name == member.name || (peer->presence == Presence::etcd && peer->member_id != 0);
    if (would_lead && !heard) return wait(why::another_may_have_a_copy(whose, explain(*peer)));
  }
  return std::nullopt;
}

}  // namespace

// The peer URL comes before the name, which etcd takes from whoever starts on the data; our own record does not.
Owner owner_of(const Facts& facts) {
  const auto user = last_user_of(facts.disk);
  if (!user || user->has_peer_url(facts.self.peer_url)) return Owner::us;
  if (facts.disk.last_start && user->name == facts.self.name) return Owner::us_elsewhere;
  const auto is_another_pod = [&](std::string_view name) {
    return ordinal_in(facts, name).value_or(facts.self.ordinal) != facts.self.ordinal;
  };
  for (const std::string& url : user->peer_urls) {
    const bool wanted = first_with(facts.wanted, url, &Member::peer_url) != nullptr;
    if (wanted || is_another_pod(host_of(url))) return Owner::another;
  }
  if (user->name == facts.self.name || ordinal_in(facts, user->name) == facts.self.ordinal) return Owner::us_elsewhere;
  return facts.wants(user->name) || is_another_pod(user->name) ? Owner::another : Owner::stranger;
}

bool is_out_of_place(const Facts& facts) {
  return facts.disk.has_data() && (is_listed_elsewhere(facts) || owner_of(facts) != Owner::us);
}

const Peer* duplicate_of_us(const Facts& facts) {
  const Disk& disk = facts.disk;
  const auto found = std::ranges::find_if(facts.peers, [&](const Peer& peer) {
    if (peer.presence != Presence::etcd || peer.cluster_id != disk.cluster_id || peer.member_id != disk.member_id ||
        peer.url == facts.self.peer_url)
      return false;
    // Another address may lead to our own etcd, and a listed one that was ours may have passed to another member.
    if (peer.status.term != 0 && own_etcd(facts) == nullptr) return true;
    const MemberEntry* entry = entry_with_id(peer.members(), disk.member_id);
    if (entry == nullptr) return false;
    if (peer.source == Source::name) return entry->has_peer_url(peer.url) || entry->name == peer.name;
    return entry->has_peer_url(peer.url) && entry->started() && entry->name != facts.self.name;
  });
  return found == facts.peers.end() ? nullptr : &*found;
}

std::optional<Step> check_ownership(const Facts& facts) {
  const Disk& disk = facts.disk;
  const Owner owner = owner_of(facts);
  const Peer* duplicate = duplicate_of_us(facts);
  if (owner == Owner::us || owner == Owner::us_elsewhere) {
    if (duplicate == nullptr) return std::nullopt;
    return wait(why::our_member_runs_elsewhere(disk.member_id, duplicate->url));
  }

  const MemberEntry user = *last_user_of(disk);
  const Reason whose = why::data_of_another(facts.self.name, disk.member_id, user.label(), user.peer_urls);
  // While the original is down, or if volumes were swapped, this may be that member's only data.
  if (duplicate != nullptr && is_spare_copy(facts, *duplicate)) return Step{SetAside{}, why::copy_is_spare(whose)};
  // A stranger's data is how a cluster moves in from elsewhere.
  if (owner == Owner::stranger && duplicate == nullptr) return wait_for_other_copies(facts, whose);
  return wait(why::volume_is_misplaced(whose));
}

bool has_lost_all_addresses(const Facts& facts) {
  const Disk& disk = facts.disk;
  if (!is_listed_elsewhere(facts) || stored_voters(disk) < 2) return false;
  const auto can_be_found = [&](const MemberEntry& entry) {
    return any_of(entry.peer_urls, [&](const std::string& url) { return is_current(facts, url); });
  };
  const auto answers_where_listed = [&](const Peer& peer) {
    return peer.presence == Presence::etcd && peer.cluster_id == disk.cluster_id &&
           any_of(peer.members(), [&](const MemberEntry& entry) { return entry.has_peer_url(peer.url); });
  };
  return none_of(disk.database->members, can_be_found) && none_of(facts.peers, answers_where_listed);
}

}  // namespace entrypoint
