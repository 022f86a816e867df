// Calls to etcd: v2 or v3 as the server's version asks, with our certificates, and with a login once etcd wants one.
#pragma once

#include "config/settings.h"
#include "core/step.h"
#include "net/http.h"

namespace entrypoint {

// A v3 call.
struct Call {
  std::string path;  // after the version's prefix: "/maintenance/status"
  std::string body = "{}";
  bool needs_leader = false;  // fail at once where there is none, rather than hang
  bool anonymous = false;     // send no secret; to an IP address, any certificate of our CA will then do
};

// Why a reply is no success, in one line.
std::string failure_of(const HttpReply& reply);

// Whether a text that quotes such a line is about our login, which trying again will not mend.
bool is_refused_login(std::string_view failure);

class Api {
 public:
  using Then = std::function<void(const HttpReply&)>;

  explicit Api(const Settings& settings);

  // GETs. No secret goes to a peer port, so there the certificate's issuer is checked but not its name.
  HttpRequest peer_request(const std::string& peer_url, const std::string& path) const;
  HttpRequest client_request(const std::string& client_url, const std::string& path, bool anonymous = false) const;
  // With the token of an earlier call, if there is one. The caller asks for HTTP/2 and gives the body.
  HttpRequest grpc_request(const Contact& contact, const std::string& method) const;

  // If etcd wants a login, logs in and calls again. A refused login is the reply.
  void send(Batch& batch, const Contact& contact, const Call& call, const Then& then);
  void list_members(Batch& batch, const Contact& contact, const Then& then);

  // These wait for the answer, and throw unless it is a success. A call without an answer may yet take effect.
  HttpReply call(const Contact& contact, const Call& call);
  // For add_learner and add_voter.
  Ticket add_member(const Step& step, const Member& self);
  // For remove, promote, update_url and hand_over.
  void change_member(const Step& step, const Member& self);

 private:
  bool may_send_secrets(const Contact& contact, const Call& call) const;
  void log_in(Batch& batch, const Contact& contact, const Then& then);
  HttpRequest v3_request(const Contact& contact, const Call& call) const;
  HttpRequest v2_request(const Contact& contact, const char* method, const std::string& path, std::string body) const;

  TlsSettings tls_;
  AuthSettings auth_;
  std::string service_;
  std::string token_;
};

}  // namespace entrypoint
