#include "net/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <resolv.h>

#include <array>

#include "os/files.h"

namespace entrypoint {
namespace {

// Empty for other families.
std::string text_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  if (address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
    const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  }
  return text.data();
}

}  // namespace

Lookup look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = ::getaddrinfo((name + ".").c_str(), nullptr, &hints, &first);
  if (error != 0) return {.no_such_name = error == EAI_NONAME || error == EAI_NODATA};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::set<std::string> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next)
    addresses.insert(text_of(entry->ai_addr));
  return {.addresses = {addresses.begin(), addresses.end()}};
}

Lookup peek_at(const std::string& name) {
  // The types for private use, in turn. By the wall clock, which all pods share.
  constexpr int first_type = 65280;
  constexpr int types = 255;
  const auto turn = std::chrono::system_clock::now().time_since_epoch() / peek_turn % types;
  std::array<unsigned char, NS_PACKETSZ> reply{};
  const int size = ::res_query(name.c_str(), ns_c_in, first_type + static_cast<int>(turn), reply.data(), reply.size());
  return {.no_such_name = size < 0 && h_errno == HOST_NOT_FOUND};
}

Texts own_addresses() {
  ifaddrs* first = nullptr;
  checked(::getifaddrs(&first), "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::set<std::string> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    std::string address = text_of(entry->ifa_addr);
    const bool link_local = address.find('%') != std::string::npos;
    if ((entry->ifa_flags & IFF_UP) != 0 && !address.empty() && !link_local) addresses.insert(std::move(address));
  }
  return {addresses.begin(), addresses.end()};
}

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return ::inet_pton(AF_INET, host.c_str(), &parsed) == 1 || ::inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

bool is_loopback(const std::string& host) { return host == "::1" || (host.starts_with("127.") && is_ip_address(host)); }

}  // namespace entrypoint
