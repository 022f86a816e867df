#include "etcd/api.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "etcd/replies.h"
#include "os/files.h"

namespace entrypoint {
namespace {

using nlohmann::json;

// Raft silently drops a membership change while another is under way, so the wait for one must end.
constexpr std::chrono::seconds call_deadline{5};

// Up to 3.2 the v3 gateway is an alpha that fails under some TLS settings, and v2 is always there.
bool speaks_v2(const Contact& contact) { return contact.version < Version{3, 3, 0}; }

// Once auth is on, a membership change needs a token, which v2 cannot carry.
bool changes_by_v2(const Contact& contact, const AuthSettings& auth) { return speaks_v2(contact) && auth.user.empty(); }

const char* prefix_of(const Contact& contact) {
  if (contact.version >= Version{3, 4, 0}) return "/v3";
  return speaks_v2(contact) ? "/v3alpha" : "/v3beta";
}

bool says(const HttpReply& reply, std::string_view text) {
  return !reply.ok() && reply.body.find(text) != std::string::npos;
}

bool wants_login(const HttpReply& reply) {
  constexpr std::array texts{"user name is empty", "user name not found", "invalid auth token", "permission denied",
                             "revision of auth store is old"};
  return std::ranges::any_of(texts, [&](const char* text) { return says(reply, text); });
}

HttpReply succeeded(HttpReply reply) {
  if (!reply.ok()) throw std::runtime_error(failure_of(reply));
  return reply;
}

std::string urls_of(const Member& self, json body = json::object()) {
  body["peerURLs"] = json::array({self.peer_url});
  return body.dump();
}

}  // namespace

std::string failure_of(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::none) return reply.error;
  return parse_error(reply.status, reply.body) +
         (wants_login(reply) ? "; etcd.auth must name a user with the root role" : "");
}

bool is_refused_login(std::string_view failure) {
  constexpr std::array texts{"authentication failed", "user name is empty", "user name not found", "permission denied",
                             "Insufficient credentials"};
  return std::ranges::any_of(texts, [&](const char* text) { return failure.find(text) != std::string_view::npos; });
}

Api::Api(const Settings& settings) : tls_(settings.tls), auth_(settings.auth), service_(settings.service_name()) {}

HttpRequest Api::peer_request(const std::string& peer_url, const std::string& path) const {
  return {.url = peer_url + path,
          .tls = {.verify = tls_.peer_ca.empty() ? Tls::Verify::nothing : Tls::Verify::issuer,
                  .ca = tls_.peer_ca,
                  .cert = tls_.peer_cert,
                  .key = tls_.peer_key}};
}

HttpRequest Api::client_request(const std::string& client_url, const std::string& path, bool anonymous) const {
  const bool by_address = anonymous && is_ip_address(std::string(host_of(client_url)));
  const bool as_server = tls_.client_cert_auth && tls_.client_cert.empty();
  return {.url = client_url + path,
          .tls = {.verify = by_address ? Tls::Verify::issuer : Tls::Verify::issuer_and_name,
                  .ca = tls_.ca,
                  .cert = as_server ? tls_.cert : tls_.client_cert,
                  .key = as_server ? tls_.key : tls_.client_key,
                  .alias = service_}};
}

bool Api::may_send_secrets(const Contact& contact, const Call& call) const {
  return !auth_.user.empty() && !call.anonymous && (!tls_.enabled || contact.client_url.starts_with("https://"));
}

HttpRequest Api::v3_request(const Contact& contact, const Call& call) const {
  HttpRequest request = client_request(contact.client_url, prefix_of(contact) + call.path, call.anonymous);
  request.method = "POST";
  request.body = call.body;
  request.headers = {"Content-Type: application/json"};
  if (call.needs_leader) request.headers.emplace_back("Grpc-Metadata-hasleader: true");
  if (!token_.empty() && may_send_secrets(contact, call)) request.headers.push_back("Grpc-Metadata-Token: " + token_);
  return request;
}

HttpRequest Api::grpc_request(const Contact& contact, const std::string& method) const {
  HttpRequest request = client_request(contact.client_url, method);
  request.method = "POST";
  request.headers = {"Content-Type: application/grpc", "TE: trailers"};
  if (!token_.empty() && may_send_secrets(contact, {})) request.headers.push_back("Token: " + token_);
  return request;
}

HttpRequest Api::v2_request(const Contact& contact, const char* method, const std::string& path,
                            std::string body) const {
  HttpRequest request = client_request(contact.client_url, "/v2/members" + path);
  request.method = method;
  request.body = std::move(body);
  request.headers = {"Content-Type: application/json"};
  return request;
}

void Api::log_in(Batch& batch, const Contact& contact, const Then& then) {
  token_.clear();
  const json login{{"name", auth_.user}, {"password", read_secret(auth_.password_file)}};
  const Call call{.path = "/auth/authenticate",
                  .body = login.dump(-1, ' ', false, json::error_handler_t::replace),
                  .needs_leader = true};
  batch.send(v3_request(contact, call), [this, then](const HttpReply& reply) {
    if (const auto token = parse_token(reply.body)) token_ = *token;
    then(reply);
  });
}

void Api::send(Batch& batch, const Contact& contact, const Call& call, const Then& then) {
  batch.send(v3_request(contact, call), [=, this, &batch](const HttpReply& reply) {
    if (!wants_login(reply) || !may_send_secrets(contact, call)) return then(reply);
    log_in(batch, contact, [=, this, &batch](const HttpReply& login) {
      if (!login.ok() && !says(login, "authentication is not enabled")) return then(login);
      batch.send(v3_request(contact, call), then);
    });
  });
}

void Api::list_members(Batch& batch, const Contact& contact, const Then& then) {
  if (speaks_v2(contact)) return batch.send(v2_request(contact, "GET", "", ""), then);
  send(batch, contact, {.path = "/cluster/member/list"}, then);
}

HttpReply Api::call(const Contact& contact, const Call& call) {
  HttpReply result = unanswered();
  Batch batch(call_deadline);
  send(batch, contact, call, [&](const HttpReply& reply) { result = reply; });
  batch.run();
  return succeeded(std::move(result));
}

Ticket Api::add_member(const Step& step, const Member& self) {
  const HttpReply reply =
      changes_by_v2(step.contact, auth_)
          ? succeeded(fetch(v2_request(step.contact, "POST", "", urls_of(self)), call_deadline))
          : call(step.contact, {.path = "/cluster/member/add",
                                .body = urls_of(self, {{"isLearner", step.action == Action::add_learner}}),
                                .needs_leader = true});
  const auto added = parse_added_member(reply.body);
  const Id cluster_id = parse_hex_id(reply.header("x-etcd-cluster-id")).value_or(added ? added->cluster_id : 0);
  if (!added || cluster_id == 0) throw std::runtime_error("the reply is garbled");
  return {.cluster_id = cluster_id,
          .seats = {{.id = added->seats.front().id, .name = self.name, .peer_urls = {self.peer_url}}}};
}

void Api::change_member(const Step& step, const Member& self) {
  const bool update = step.action == Action::update_url;
  Contact contact = step.contact;
  // While TLS is being switched on, the leader may be without it; our own etcd passes the call on.
  if (update && !auth_.user.empty() && !may_send_secrets(contact, {})) contact.client_url = self.client_url;
  if (changes_by_v2(contact, auth_) && (update || step.action == Action::remove)) {
    const std::string path = "/" + hex(step.member);
    succeeded(fetch(v2_request(contact, update ? "PUT" : "DELETE", path, update ? urls_of(self) : ""), call_deadline));
    return;
  }
  const std::map<Action, const char*> paths{{Action::remove, "/cluster/member/remove"},
                                            {Action::promote, "/cluster/member/promote"},
                                            {Action::update_url, "/cluster/member/update"},
                                            {Action::hand_over, "/maintenance/transfer-leadership"}};
  const json body{{step.action == Action::hand_over ? "targetID" : "ID", std::to_string(step.member)}};
  call(contact,
       {.path = paths.at(step.action), .body = update ? urls_of(self, body) : body.dump(), .needs_leader = true});
}

}  // namespace entrypoint
