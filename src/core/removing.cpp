#include "core/removing.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/describe.h"
#include "core/leaving.h"

namespace entrypoint {
namespace {

// "etcd-1" is short for "etcd-1.etcd.demo.svc.cluster.local", but "10" is not for "10.0.0.1".
bool is_short_for(std::string_view name, std::string_view full) {
  return name == full ||
         (name == full.substr(0, full.find('.')) && name.find_first_not_of("0123456789") != std::string_view::npos);
}

std::vector<const Seat*> seats_called(const Facts& facts, const Cluster& cluster, const std::string& name) {
  std::vector<const Seat*> exact;
  std::vector<const Seat*> near;
  for (const Seat& seat : cluster.seats()) {
    const auto is_its_host = [&](const std::string& url) { return is_short_for(name, host_of(url)); };
    const auto is_its_member = [&](const Member& member) { return member.name == name && seat.belongs_to(member); };
    if (name == seat.name || name == hex(seat.id) || name == fmt::format("{:016x}", seat.id)) {
      exact.push_back(&seat);
    } else if (is_short_for(name, seat.name) || std::ranges::any_of(seat.peer_urls, is_its_host) ||
               std::ranges::any_of(facts.wanted, is_its_member)) {
      near.push_back(&seat);
    }
  }
  return exact.empty() ? near : exact;
}

Step without_seat(const Facts& facts, const Cluster& cluster, const std::string& name) {
  std::vector<std::string> labels;
  for (const Seat& seat : cluster.seats()) labels.push_back(seat.label());
  const bool is_id =
      name.size() >= 12 && name.size() <= 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool plausible = is_id || pod_ordinal(facts, name) || pod_ordinal(facts, name + "." + facts.service) ||
                         std::ranges::find(facts.wanted, name, &Member::name) != facts.wanted.end();
  return (plausible ? done_because : refuse_because)(
      fmt::format("{} is no member of cluster {}, which has {}", name, hex(cluster.id), fmt::join(labels, ", ")));
}

}  // namespace

const Cluster* cluster_at_hand(const Facts& facts, const std::vector<Cluster>& clusters) {
  const Cluster* ours = cluster_with_id(clusters, facts.disk.cluster_id);
  return ours != nullptr || clusters.empty() ? ours : &clusters.front();
}

std::string nobody_answers(const Facts& facts) {
  std::vector<std::string> answers;
  for (const Peer& peer : facts.peers) {
    if (peer.source != Source::service) answers.push_back(describe(peer));
  }
  return fmt::format("no cluster answers: {}", fmt::join(answers, ", "));
}

Step decide_remove(const Facts& facts, const std::string& name, Id& target) {
  const auto clusters = find_clusters(facts);
  const Cluster* cluster = cluster_at_hand(facts, clusters);
  if (cluster == nullptr) return wait_because(nobody_answers(facts));
  if (const auto two = two_leaders(clusters); !two.empty() && cluster->id != facts.disk.cluster_id) {
    return refuse_because(two + "; choose one with a single --endpoint");
  }
  // Without a leader, no list is sure to be current.
  if (!cluster->has_leader) return wait_because(no_quorum(*cluster));
  if (target == 0) {
    const auto seats = seats_called(facts, *cluster, name);
    if (seats.empty()) return without_seat(facts, *cluster, name);
    if (seats.size() > 1) {
      return refuse_because(fmt::format("{} fits several members, such as {} and {}; give an ID", name,
                                        hex(seats[0]->id), hex(seats[1]->id)));
    }
    target = seats.front()->id;
  }
  const Seat* seat = cluster->seat(target);
  if (seat == nullptr) return done_because(fmt::format("member {} is removed", hex(target)));
  return decide_removal(facts, *cluster, *seat, "`remove` asks for it");
}

Step decide_rejoin(const Facts& facts) {
  if (facts.disk.blank()) return done_because("this disk has no data to set aside");
  if (facts.disk.content == Content::staged) return refuse_because("a recovery or a restore is under way on this disk");
  const auto clusters = find_clusters(facts);
  const Cluster* rival = rival_cluster(facts, clusters);
  const Cluster* cluster = rival != nullptr || clusters.empty() ? rival : &clusters.front();
  if (cluster == nullptr) return refuse_because(nobody_answers(facts) + "; this disk may have the only copy");
  if (!cluster->has_leader) return refuse_because(no_quorum(*cluster));

  const auto seat = std::ranges::find_if(cluster->seats(), [&](const Seat& listed) {
    return listed.id == facts.disk.member_id || listed.belongs_to(facts.self);
  });
  const std::size_t others = cluster->serving_voters_without(seat == cluster->seats().end() ? 0 : seat->id);
  if (others < quorum_of(cluster->voters())) {
    return refuse_because(
        fmt::format("cluster {} has no quorum without this member: it takes {} voters, and {} of the others serve; {}",
                    hex(cluster->id), quorum_of(cluster->voters()), others,
                    cluster->voters() == 1   ? "this disk has the only copy"
                    : cluster->voters() == 2 ? fmt::format("run `etcd-entrypoint remove {}` instead", facts.self.name)
                                             : "bring back those that are down"));
  }
  return {.action = Action::set_aside,
          .reason = fmt::format("cluster {} has a quorum without this member", hex(cluster->id))};
}

}  // namespace entrypoint
