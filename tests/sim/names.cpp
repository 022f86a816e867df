#include "sim/names.h"

#include <array>

namespace sim {
namespace {

const auto members = [] {
  std::array<entrypoint::Member, hosts> all;
  for (Host host = 0; host < hosts; ++host) {
    std::string name = "10.0." + std::to_string(host - host_at(0));
    if (is_name(host)) name = host == outsider ? "boot" : "e" + std::to_string(host) + "." + service_name;
    if (is_former(host)) name = "e" + std::to_string(host - former_name(0)) + ".old";
    all[host] = {name, entrypoint::make_url(false, name, peer_port), entrypoint::make_url(false, name, client_port),
                 static_cast<std::size_t>(host)};
  }
  return all;
}();

}  // namespace

const entrypoint::Member& member_at(Host host) { return members[host]; }

std::vector<entrypoint::Member> first_members(int count) { return {members.begin(), members.begin() + count}; }

Host host_in(std::string_view url) {
  const std::string_view name = url.starts_with("http://") ? url.substr(7) : url;
  if (name.starts_with("boot")) return outsider;
  if (name.size() < 6) return nowhere;
  if (name[0] == '1') return host_at(name[5] - '0');
  return name[3] == 'o' ? former_name(name[1] - '0') : name[3] == 's' ? name[1] - '0' : nowhere;
}

}  // namespace sim
