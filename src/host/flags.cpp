#include <fmt/format.h>

#include <sstream>

#include "host/command_line.h"
#include "net/address.h"

namespace entrypoint {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return first_with(choices, text) != nullptr;
}

// As Go reads a boolean.
bool is_true(std::string_view value) { return !is_one_of(value, {"0", "f", "F", "false", "FALSE", "False"}); }
bool is_local(std::string_view host) { return host == "localhost" || is_loopback(std::string(host)); }

bool serves_our_client_url(const std::string& urls, const Settings& settings, const Identity& self) {
  std::istringstream list(urls);
  for (std::string url; std::getline(list, url, ',');) {
    const std::string_view host = host_of(url);
    const bool matches = url == make_url(settings.tls.enabled, host, self.client_port);
    if (matches && (is_local(self.host) || !is_local(host))) return true;
  }
  return false;
}

}  // namespace

bool is_ours_to_decide(std::string_view flag) {
  return is_one_of(flag, {"name", "listen-peer-urls", "force-new-cluster", "strict-reconfig-check", "config-file",
                          "proxy"}) ||
         flag.starts_with("discovery") || (flag.starts_with("initial-") && flag != "initial-election-tick-advance");
}

std::string why_it_shuts_us_out(std::string_view flag, const std::string& value, const Settings& settings,
                                const Identity& self, bool advertises_elsewhere) {
  const TlsSettings& tls = settings.tls;
  // A trusted CA alone makes etcd demand certificates.
  const bool demands_client_cert =
      flag == "client-cert-auth" ? is_true(value) : is_one_of(flag, {"trusted-ca-file", "ca-file"}) && !value.empty();
  if (demands_client_cert && tls.enabled && !tls.client_cert_auth && tls.client_cert.empty())
    return "etcd would demand a client certificate, and we have none; set etcd.tls.client_cert_auth instead";
  const bool demands_peer_cert = flag == "peer-client-cert-auth"
                                     ? is_true(value)
                                     : is_one_of(flag, {"peer-trusted-ca-file", "peer-ca-file"}) && !value.empty();
  if (demands_peer_cert && tls.enabled && tls.peer_cert.empty())
    return "etcd would demand a peer certificate, and we have none; set etcd.tls.peer_cert instead";
  if (flag == "listen-client-urls" && !advertises_elsewhere && !serves_our_client_url(value, settings, self)) {
    return fmt::format("none of these serves {}, where the other members call; add it, or set etcd.client_port",
                       self.member.client_url);
  }
  if (is_one_of(flag, {"max-learners", "experimental-max-learners"}) && std::strtol(value.c_str(), nullptr, 0) < 1)
    return "a member joins as a learner, so it must be at least 1";
  if (is_one_of(flag, {"version", "help", "h"}) && is_true(value)) return "etcd would exit at once; remove it";
  return {};
}

}  // namespace entrypoint
