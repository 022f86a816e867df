// The model counts; the product reads names. These are short, since a short string needs no allocation.
#pragma once

#include "core/model.h"

namespace sim {

constexpr int most_members = 5;         // e0 to e4, under the Service
constexpr int outsider = most_members;  // the ordinal of `boot`, a member that is not ours
constexpr int ordinals = outsider + 1;
constexpr int addresses = 9;
constexpr int nowhere = -1;  // no address
constexpr const char* service_name = "svc";
constexpr int peer_port = 1, client_port = 2;

// Where a URL points: an ordinal stands for that member's name, host_at() for a bare address, and former_name() for
// its name under a Service that is gone.
using Host = int;
constexpr int hosts = ordinals + addresses + most_members;
constexpr Host host_at(int address) { return ordinals + address; }
constexpr Host former_name(int ordinal) { return host_at(addresses) + ordinal; }
constexpr bool is_name(Host host) { return host < ordinals; }
constexpr bool is_former(Host host) { return host >= former_name(0); }

// What the settings would say of a member at this host.
const entrypoint::Member& member_at(Host host);
// Of a URL or a name; `nowhere` for a stranger's name.
Host host_in(std::string_view url);
std::vector<entrypoint::Member> first_members(int count);

}  // namespace sim
