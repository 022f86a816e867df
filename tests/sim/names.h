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

// Where a URL points: an ordinal stands for that member's name, and host_at() for a bare address.
using Host = int;
constexpr int hosts = ordinals + addresses;
constexpr Host host_at(int address) { return ordinals + address; }
constexpr bool is_name(Host host) { return host < ordinals; }

// What the settings would say of a member at this host.
const entrypoint::Member& member_at(Host host);
Host host_in(std::string_view url);

}  // namespace sim
