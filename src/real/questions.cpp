// The questions of a survey, as HTTP requests and DNS look-ups.

#include "etcd/beacon.h"
#include "etcd/replies.h"
#include "real/network.h"

namespace entrypoint {
namespace {

constexpr long status_gone = 410;

Id cluster_id_in(const HttpReply& reply) { return parse_hex_id(reply.header("x-etcd-cluster-id")).value_or(0); }

Family own_family() {
  std::set<Family> families;
  for (const std::string& address : own_addresses()) {
    if (!is_loopback(address)) families.insert(address.find(':') == std::string::npos ? Family::ipv4 : Family::ipv6);
  }
  return families.size() == 1 ? *families.begin() : Family::any;
}

// Passes on what `parse` makes of a reply, or else the problem.
template <typename Answer, typename Parse>
Api::Then parsing(Questions::Then<Answer> then, Parse parse) {
  return [=](const HttpReply& reply) {
    std::optional<Answer> answer = parse(reply);
    answer ? then(std::move(*answer), {}) : then({}, problem_of(reply));
  };
}

std::optional<MemberList> with_cluster_id(std::optional<MemberList> list, const HttpReply& reply) {
  if (list && list->cluster_id == 0) list->cluster_id = cluster_id_in(reply);
  return reply.ok() && list && list->cluster_id != 0 ? list : std::nullopt;
}

class RealQuestions final : public Questions {
 public:
  RealQuestions(const Pod& pod, Api& api, Duration deadline) : pod_(pod), api_(api), batch_(deadline) {}

  void look_up(const std::string& name, bool only_whether, Then<Lookup> then) override {
    batch_.resolve(only_whether ? peek_at : entrypoint::look_up, name,
                   [then](const Lookup& lookup) { then(lookup, {}); });
  }

  void ask_peer_port(const std::string& url, Then<std::pair<MemberList, Beacon>> then) override {
    HttpRequest request = api_.peer_request(url, "/members");
    // A pod has its own name in /etc/hosts, but libcurl would ask DNS for the family that is missing there.
    if (url == pod_.identity.member.peer_url && pod_.settings.members.empty()) request.family = own_family();
    batch_.send(
        std::move(request), parsing(then, [](const HttpReply& reply) -> std::optional<std::pair<MemberList, Beacon>> {
          if (auto beacon = parse_beacon(reply)) return {{{}, std::move(*beacon)}};
          const auto members = reply.ok() && cluster_id_in(reply) != 0 ? parse_peer_list(reply.body) : std::nullopt;
          return members ? std::optional(std::pair(MemberList{cluster_id_in(reply), 0, *members}, Beacon{}))
                         : std::nullopt;
        }));
  }

  // etcd checks for a removed sender before it misses X-Raft-To, so this opens no stream.
  void ask_for_tombstone(const std::string& url, Id cluster, Id member, Then<bool> then) override {
    HttpRequest request = api_.peer_request(url, "/raft/stream/message/" + hex(member));
    request.headers = {"X-Etcd-Cluster-ID: " + hex(cluster), "X-Server-Version: 3.6.0", "X-Min-Cluster-Version: 3.0.0"};
    batch_.send(std::move(request), [=](const HttpReply& reply) {
      then(reply.status == status_gone && cluster_id_in(reply) == cluster, {});
    });
  }

  void ask_for_versions(const std::string& url, bool at_client_port, Then<Versions> then) override {
    const Api::Then take =
        parsing(then, [](const HttpReply& reply) { return reply.ok() ? parse_versions(reply.body) : std::nullopt; });
    at_client_port ? api_.ask_version(batch_, url, take) : batch_.send(api_.peer_request(url, "/version"), take);
  }

  void ask_for_members(const Contact& contact, Then<MemberList> then) override {
    api_.list_members(batch_, contact, parsing(then, [](const HttpReply& reply) {
                        return with_cluster_id(parse_member_list(reply.body), reply);
                      }));
  }

  void ask_for_status(const Contact& contact, bool anonymously, Then<Status> then) override {
    api_.send(batch_, contact, {.path = "/maintenance/status", .anonymous = anonymously},
              parsing(then, [](const HttpReply& reply) { return parse_status(reply.body); }));
  }

  void ask_for_health(const std::string& url, bool anonymously, Then<bool> then) override {
    api_.ask_health(batch_, url, anonymously, [then](const HttpReply& reply) {
      if (reply.status == 0) return then(false, problem_of(reply));
      const std::string problem = health_problem(reply.body);
      then(problem.empty(), {problem.empty() ? Cause::none : Cause::other, problem});
    });
  }

  void ask_for_log_length(const std::string& url, Then<std::uint64_t> then) override {
    batch_.send(api_.client_request(url, "/metrics"),
                [then](const HttpReply& reply) { then(parse_index_metrics(reply.body), {}); });
  }

  void run(const std::function<bool()>& enough, Duration grace) override { batch_.run(enough, grace); }

 private:
  const Pod& pod_;
  Api& api_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Questions> RealNetwork::begin_questions(Duration deadline) {
  return std::make_unique<RealQuestions>(pod_, api, deadline);
}

}  // namespace entrypoint
