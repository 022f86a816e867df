#include "core/removing.h"

#include "core/explain.h"
#include "core/joining.h"
#include "core/leaving.h"
#include "core/ownership.h"
#include "core/running.h"

namespace entrypoint {
namespace {

// "etcd-1" is short for "etcd-1.etcd.demo.svc.cluster.local", but "10" is not for "10.0.0.1".
bool is_short_for(std::string_view name, std::string_view full) {
  return name == full ||
         (name == full.substr(0, full.find('.')) && name.find_first_not_of("0123456789") != std::string_view::npos);
}

std::vector<Id> members_called(const Facts& facts, const Cluster& cluster, const std::string& name) {
  std::vector<Id> exact, near;
  for (const MemberEntry& entry : cluster.members()) {
    const auto is_its_host = [&](const std::string& url) { return is_short_for(name, host_of(url)); };
    const auto is_its_member = [&](const Member& member) { return member.name == name && entry.belongs_to(member); };
    if (name == entry.name || parse_number(name, 16) == entry.id) {
      exact.push_back(entry.id);
    } else if (is_short_for(name, entry.name) || any_of(entry.peer_urls, is_its_host) ||
               any_of(facts.wanted, is_its_member)) {
      near.push_back(entry.id);
    }
  }
  return exact.empty() ? near : exact;
}

Step judge_unlisted(const Facts& facts, const Cluster& cluster, const std::string& name) {
  Texts labels;
  for (const MemberEntry& entry : cluster.members()) labels.push_back(entry.label());
  const bool is_id =
      name.size() >= 12 && name.size() <= 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool plausible =
      is_id || pod_ordinal(facts, name) || pod_ordinal(facts, name + "." + facts.service) || facts.wants(name);
  return (plausible ? done : refuse)(why::no_such_member(name, cluster.id, labels));
}

Step next_step_of_remove(const Facts& facts, const std::string& name, Id& target) {
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_at_hand(facts, clusters);
  if (cluster == nullptr) return wait(nobody_answers(facts));
  if (const Reason two = two_leaders(clusters); two && cluster->id != facts.disk.cluster_id)
    return refuse(why::choose_one_cluster(two));
  // Without a leader, no list is sure to be current.
  if (!cluster->has_leader) return wait(no_quorum(facts, *cluster));
  if (target == 0) {
    const auto ids = members_called(facts, *cluster, name);
    if (ids.empty()) return judge_unlisted(facts, *cluster, name);
    if (ids.size() > 1) return refuse(why::name_is_ambiguous(name, ids[0], ids[1]));
    target = ids.front();
  }
  const MemberEntry* entry = cluster->entry(target);
  if (entry == nullptr) return done(why::member_is_removed(target));
  return in_turn(facts, target, decide_removal(facts, *cluster, *entry, why::removal_was_requested()));
}

// The cluster that this member would join.
const Cluster* cluster_to_rejoin(const Facts& facts, const Clusters& clusters) {
  const Cluster* rival = rival_cluster(facts, clusters);
  return rival != nullptr || clusters.empty() ? rival : &clusters.front();
}

}  // namespace

Step in_turn(const Facts& facts, Id member, Step step) {
  if (facts.memory.has_turn || step.is<Wait, Refuse>()) return step;
  // Our own etcd may only have been slow to answer us.
  const Peer* own = member == facts.disk.member_id ? peer_named(facts, facts.self) : nullptr;
  const bool may_serve = own != nullptr && !own->runs_no_etcd();
  for (const Cluster& cluster : find_clusters(facts)) {
    const MemberEntry* entry = cluster.entry(member);
    if (entry == nullptr || entry->learner || !(may_serve || cluster.serves(member))) continue;
    if (const auto contact = cluster.find_contact(member)) return {TakeTurn{*contact}, step.reason};
  }
  return step;
}

Step decide_remove(const Facts& facts, const std::string& name, Id& target) {
  Step step = next_step_of_remove(facts, name, target);
  const auto refuses_login = [](const Heard& heard) {
    return heard.problem.cause == Cause::refused_login ||
           (heard.status_problem.cause == Cause::refused_login && !heard.anonymously);
  };
  const auto takes_login = [](const Heard& heard) { return heard.status.member_id != 0 && !heard.anonymously; };
  if (!step.is<Wait>() || any_of(facts.peers, takes_login, &Peer::heard)) return step;
  return any_of(facts.peers, refuses_login, &Peer::heard) ? refuse(step.reason) : step;  // waiting would not help
}

Reason objection_to_rejoin(const Facts& facts) {
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_to_rejoin(facts, clusters);
  if (cluster == nullptr) return why::may_be_the_only_copy(nobody_answers(facts));
  if (!cluster->has_leader) return no_quorum(facts, *cluster);
  // After a mix-up of volumes two members go: the one whose data this is, and the one under our name or URL.
  const Peer* duplicate = duplicate_of_us(facts);
  std::size_t others = 0;
  std::size_t going = 0;
  for (const MemberEntry& entry : cluster->members()) {
    const bool stays = entry.id == facts.disk.member_id ? duplicate != nullptr && duplicate->has_leader
                                                        : !entry.belongs_to(facts.self);
    going += stays ? 0 : 1;
    others += stays && !entry.learner && cluster->serves(entry.id) ? 1 : 0;
  }
  // A quorum of the others holds every acknowledged write, and can remove us.
  if (others >= quorum_of(cluster->voters())) return {};
  const Reason advice = going > 1                ? why::volume_is_anothers()
                        : going == 0             ? why::bring_others_back()
                        : cluster->voters() == 1 ? why::is_the_only_copy()
                        : cluster->voters() == 2 ? why::remove_instead(facts.self.name)
                                                 : why::bring_others_back();
  return why::no_quorum_without_us(cluster->id, quorum_of(cluster->voters()), others, advice);
}

Step decide_rejoin(const Facts& facts) {
  if (facts.disk.blank()) return done(why::nothing_to_set_aside());
  if (facts.disk.content == Content::staged) return refuse(why::recovery_is_under_way());
  if (const Reason objection = objection_to_rejoin(facts)) return refuse(objection);
  const Reason reason = why::has_quorum_without_us(cluster_to_rejoin(facts, find_clusters(facts))->id);
  return in_turn(facts, facts.disk.member_id, {SubmitRequest{Request::rejoin}, reason});
}

Reason objection_to_replace(const Facts& facts, const Cluster& cluster) {
  if (!facts.repairs_data) return why::repair_is_off();
  // A dying disk would be filled with copies, and the leader kept busy sending them.
  const auto is_recent = [](const Repair& one) { return replaces_data(one.kind) && one.age < between_replacements; };
  if (any_of(facts.repairs, is_recent)) return why::was_replaced_lately();
  // Nothing is deleted unasked, so the fresh copy goes beside the old one.
  return facts.room < room_to_join(cluster) ? why::no_room_for_second_copy(room_to_join(cluster)) : Reason{};
}

std::uint64_t room_to_rejoin(const Facts& facts) {
  return room_to_join(*cluster_to_rejoin(facts, find_clusters(facts)));
}

// What is set aside may be the last copy, unless a cluster with a quorum has taken this member in, or is about to.
Step decide_prune(const Facts& facts, std::uint64_t room) {
  Step readiness = decide_readiness(facts);
  if (readiness.is<Done>()) return readiness;
  const auto clusters = find_clusters(facts);
  if (facts.disk.blank() && !clusters.empty() && !two_leaders(clusters)) {
    const Cluster& cluster = clusters.front();
    const bool has_quorum = cluster.has_leader && cluster.voters_that(&Cluster::serves) >= quorum_of(cluster.voters());
    if (has_quorum && room < room_to_join(cluster)) return done(why::room_is_needed(cluster.id));
  }
  return refuse(why::cannot_prune(readiness.reason));
}

}  // namespace entrypoint
