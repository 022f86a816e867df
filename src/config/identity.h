// Who this member is, and who its peers are.
#pragma once

#include "config/settings.h"

namespace entrypoint {

struct Identity {
  Member member;
  std::string host;
  int client_port = 0;
  int server_port = 0;
  std::string pod_prefix;  // in a StatefulSet: the pod's name without its ordinal
};

// Finds the entry of `members` with this name or host, or else reads the ordinal off the host name. Throws BadInput.
Identity identify(const Settings& settings, const std::string& host_name);

// The entries of `members`.
std::vector<Member> listed_members(const Settings& settings);

// The members of a StatefulSet of this size.
std::vector<Member> pod_members(const Settings& settings, const std::string& pod_prefix, std::size_t size);

}  // namespace entrypoint
