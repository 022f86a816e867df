// Holds a port, and gives every connection the same reply.
#pragma once

#include <mutex>
#include <thread>

#include "net/certificates.h"
#include "os/files.h"

namespace entrypoint {

// A port of 127.0.0.1 that was free a moment ago.
int free_loopback_port();

// Serves on a thread of its own, so that a survey in progress delays no one. Raft's requests get the reply late: each
// live member would otherwise be back 20 times a second, with a TLS handshake every time.
class Responder {
 public:
  // An empty address means all. With an identity it speaks TLS. Throws if the port cannot be had.
  Responder(const std::string& address, int port, TlsIdentity identity, std::string reply);
  ~Responder();

  void set_reply(std::string reply);

 private:
  struct Connection;
  void serve();
  bool advance(Connection& connection);
  void reply_to(Connection& connection);

  Descriptor listener_;
  Descriptor stop_;
  TlsIdentity identity_;
  std::mutex mutex_;
  std::string reply_;
  std::thread thread_;
};

}  // namespace entrypoint
