// HTTP requests, many at once under one deadline. No proxy is used, and no redirect is followed.
#pragma once

#include "net/address.h"

namespace entrypoint {

struct Tls {
  enum class Verify { nothing, issuer, issuer_and_name };
  Verify verify = Verify::issuer_and_name;
  std::string ca;    // empty: the system's
  std::string cert;  // ours, if any
  std::string key;
  std::string alias;  // a second name that the server's certificate may bear instead of the URL's
};

enum class Protocol {
  http1,
  http2,         // even without TLS; requests at once share a connection that is open already
  beside_http2,  // whatever the server likes, to a port that gets http2 requests too
};

enum class Family { any, ipv4, ipv6 };

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Protocol protocol = Protocol::http1;
  Family family = Family::any;  // of the addresses to look up
  Texts headers;                // "Name: value"
  std::string body;
  Tls tls;
  std::string user;  // for basic auth
  std::string password;
};

struct HttpReply {
  Problem failure;  // if nothing came back; with the same text each time that it recurs
  long status = 0;
  std::map<std::string, std::string> headers;  // by lower-case name
  std::string body;

  bool ok() const { return status / 100 == 2; }
  // Empty if absent.
  std::string header(const std::string& name) const;
};

inline HttpReply unanswered() { return {{Cause::no_answer, "no answer in time"}}; }

// Callbacks run inside run(), on its thread, and may add to the batch. They are not called for what is unanswered
// at its end. Nothing is cached from one batch to the next, since pods change their addresses.
class Batch {
 public:
  explicit Batch(Duration deadline);
  ~Batch();

  void send(HttpRequest request, std::function<void(const HttpReply&)> then);
  // With look_up() or peek_at(), on a thread.
  void resolve(Lookup (*ask)(const std::string&), const std::string& name, std::function<void(const Lookup&)> then);

  // Until all is answered, the deadline has passed, or `enough` has held for `grace`. Our own work
  // moves the deadline: in a pod short of CPU the TLS handshakes alone would make healthy peers look silent.
  void run(const std::function<bool()>& enough = {}, Duration grace = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

HttpReply fetch(HttpRequest request, Duration deadline);

}  // namespace entrypoint
