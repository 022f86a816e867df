#include "net/responder.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <list>

#include "net/address.h"

namespace entrypoint {
namespace {

// As Go does for etcd, the IPv6 wildcard takes IPv4 too.
std::string wildcard() { return Descriptor(::socket(AF_INET6, SOCK_STREAM, 0)).get() >= 0 ? "::" : "0.0.0.0"; }

Descriptor listen_on(const std::string& address, int port) {
  const std::string what = "cannot listen on " + host_and_port(address, port);
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* entry = nullptr;
  if (::getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &entry) != 0) throw std::runtime_error(what);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(entry, ::freeaddrinfo);

  Descriptor listener(checked(::socket(entry->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), what));
  const int on = 1;
  const int off = 0;
  ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  checked(::bind(listener.get(), entry->ai_addr, entry->ai_addrlen), what);
  checked(::listen(listener.get(), SOMAXCONN), what);
  return listener;
}

}  // namespace

int free_loopback_port() {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(listen_on("127.0.0.1", 0).get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

struct Responder::Connection {
  Descriptor socket;
  std::unique_ptr<BIO, void (*)(BIO*)> stream{nullptr, BIO_free_all};  // null once it has its reply
  std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
  bool held = false;  // its request is raft's, and waits for the reply
};

Responder::Responder(const std::string& address, int port, TlsIdentity identity, std::string reply)
    : listener_(listen_on(address.empty() ? wildcard() : address, port)),
      stop_(checked(::eventfd(0, EFD_CLOEXEC), "eventfd")),
      identity_(std::move(identity)),
      reply_(std::move(reply)),
      thread_([this] { serve(); }) {}

Responder::~Responder() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

void Responder::set_reply(std::string reply) {
  const std::scoped_lock lock(mutex_);
  reply_ = std::move(reply);
}

void Responder::serve() {
  std::list<Connection> connections;
  while (true) {
    std::vector<pollfd> watched{{stop_.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Connection& open : connections) watched.push_back({open.held ? -1 : open.socket.get(), POLLIN});
    ::poll(watched.data(), watched.size(), connections.empty() ? -1 : static_cast<int>(beacon_tick.count()));
    if (watched[0].revents != 0) return;

    auto event = watched.begin() + 2;
    connections.remove_if([&](Connection& connection) {
      const bool readable = (event++)->revents != 0;
      const auto age = std::chrono::steady_clock::now() - connection.opened;
      if (connection.held && age > raft_reply_delay) reply_to(connection);
      return age > beacon_connection || (readable && !advance(connection));
    });
    if (watched[1].revents == 0) continue;
    Connection accepted{.socket =
                            Descriptor(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC))};
    if (accepted.socket.get() < 0) continue;
    BIO* socket = BIO_new_socket(accepted.socket.get(), BIO_NOCLOSE);
    accepted.stream.reset(identity_ ? BIO_push(BIO_new_ssl(identity_.get(), 0), socket) : socket);
    if (connections.size() == connection_limit) connections.pop_front();
    connections.push_back(std::move(accepted));
  }
}

// Replies to the first bytes, then drains the rest: closing on unread data sends a reset, which can discard the reply.
// Returns whether the connection stays open.
bool Responder::advance(Connection& connection) {
  std::array<char, 16384> bytes{};
  if (!connection.stream) return ::recv(connection.socket.get(), bytes.data(), bytes.size(), 0) > 0;
  ERR_clear_error();
  if (BIO_read(connection.stream.get(), bytes.data(), bytes.size()) <= 0)
    return BIO_should_retry(connection.stream.get()) != 0;
  const std::string_view start(bytes.data(), bytes.size());
  connection.held = start.starts_with("GET /raft") || start.starts_with("POST /raft");
  if (!connection.held) reply_to(connection);
  return true;
}

void Responder::reply_to(Connection& connection) {
  const std::scoped_lock lock(mutex_);
  BIO_write(connection.stream.get(), reply_.data(), static_cast<int>(reply_.size()));
  connection.stream.reset();
  connection.held = false;
  ::shutdown(connection.socket.get(), SHUT_WR);
}

}  // namespace entrypoint
