// The questions of a survey, as HTTP requests and DNS look-ups.

#include "etcd/replies.h"
#include "real/network.h"

namespace entrypoint {
namespace {

constexpr long status_gone = 410;

Id cluster_id_in(const HttpReply& reply) { return parse_hex_id(reply.header("x-etcd-cluster-id")).value_or(0); }

Family own_family() {
  std::set<Family> families;
  for (const std::string& address : own_addresses())
    if (!is_loopback(address)) families.insert(address.find(':') == std::string::npos ? Family::ipv4 : Family::ipv6);
  return families.size() == 1 ? *families.begin() : Family::any;
}

// Notes a reply, and calls back.
template <typename Note>
Api::Then noting(const Questions::Then& then, Note note) {
  return [=](const HttpReply& reply) {
    note(reply);
    then();
  };
}

void note_list(Heard& heard, const HttpReply& reply, std::optional<MemberList> list) {
  if (list && list->cluster_id == 0) list->cluster_id = cluster_id_in(reply);
  reply.ok() && list && list->cluster_id != 0 ? void(heard.list = *list) : void(heard.problem = problem_of(reply));
}

class RealQuestions final : public Questions {
 public:
  RealQuestions(const Pod& pod, Api& api, Duration deadline) : pod_(pod), api_(api), batch_(deadline) {}

  void look_up(const std::string& name, bool only_whether, std::function<void(const Lookup&)> then) override {
    batch_.resolve(only_whether ? peek_at : entrypoint::look_up, name, std::move(then));
  }

  void ask_peer_port(const std::string& url, Heard& heard, Then then) override {
    HttpRequest request = api_.peer_request(url, "/members");
    // A pod has its own name in /etc/hosts, but libcurl would ask DNS for the family that is missing there.
    if (url == pod_.identity.member.peer_url && pod_.settings.members.empty()) request.family = own_family();
    const auto note = [&heard](const HttpReply& reply) {
      heard.beacon = parse_beacon(reply).value_or(Beacon{});
      if (!heard.beacon.name.empty()) return;
      const auto members = reply.ok() ? parse_peer_list(reply.body) : std::nullopt;
      note_list(heard, reply, members ? std::optional<MemberList>({0, 0, *members}) : std::nullopt);
    };
    batch_.send(std::move(request), noting(then, note));
  }

  // etcd checks for a removed sender before it misses X-Raft-To, so this opens no stream.
  void ask_for_tombstone(const std::string& url, Id cluster, Id member, Heard& heard, Then then) override {
    HttpRequest request = api_.peer_request(url, "/raft/stream/message/" + hex(member));
    request.headers = {"X-Etcd-Cluster-ID: " + hex(cluster), "X-Server-Version: 3.6.0", "X-Min-Cluster-Version: 3.0.0"};
    const auto note = [=, &heard](auto& it) {
      heard.tombstone = it.status == status_gone && cluster_id_in(it) == cluster;
    };
    batch_.send(std::move(request), noting(then, note));
  }

  void ask_for_versions(const std::string& url, bool at_client_port, Heard& heard, Then then) override {
    const Api::Then take = noting(then, [=, &heard](const HttpReply& reply) {
      if (reply.ok()) heard.versions = parse_versions(reply.body).value_or(Versions{});
      if (at_client_port && !heard.versions.server.known()) heard.problem = problem_of(reply);
    });
    at_client_port ? api_.ask_version(batch_, url, take) : batch_.send(api_.peer_request(url, "/version"), take);
  }

  void ask_for_members(const std::string& url, Heard& heard, Then then) override {
    const auto note = [&heard](const HttpReply& reply) { note_list(heard, reply, parse_member_list(reply.body)); };
    api_.list_members(batch_, {url, heard.versions.server}, noting(then, note));
  }

  void ask_for_status(Heard& heard, Then then) override {
    const Api::Then take = noting(then, [&heard](const HttpReply& reply) {
      heard.status = parse_status(reply.body).value_or(Status{});
      if (heard.status.member_id == 0) heard.status_problem = problem_of(reply);
    });
    api_.send(batch_, {heard.client_url, heard.versions.server},
              {"/maintenance/status", "{}", false, heard.anonymously}, take);
  }

  void ask_for_health(Heard& heard, Then then) override {
    const Api::Then take = noting(then, [&heard](const HttpReply& reply) {
      const std::string problem = reply.status == 0 ? "" : health_problem(reply.body);
      heard.health = problem.empty() ? reply.failure : Problem{Cause::other, problem};
    });
    api_.ask_health(batch_, heard.client_url, heard.anonymously, take);
  }

  void ask_for_metrics(const std::string& url, Heard& heard, Then then) override {
    const auto note = [&heard](const HttpReply& reply) { heard.metrics = parse_metrics(reply.body); };
    batch_.send(api_.client_request(url, "/metrics"), noting(then, note));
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
