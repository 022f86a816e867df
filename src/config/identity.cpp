#include <fmt/format.h>

#include "config/settings.h"
#include "net/address.h"
#include "os/files.h"
#include "os/text.h"

namespace entrypoint {
namespace {

Identity identity_of(const Settings& settings, const MemberSettings& entry, std::size_t ordinal) {
  return {.member = {.name = entry.name,
                     .peer_url = make_url(settings.tls.enabled, entry.host, entry.server_port),
                     .client_url = make_url(settings.tls.enabled, entry.host, entry.client_port),
                     .ordinal = ordinal},
          .host = entry.host,
          .client_port = entry.client_port,
          .server_port = entry.server_port};
}

Identity pod_identity(const Settings& settings, const std::string& pod_prefix, std::size_t ordinal) {
  const std::string name = fmt::format("{}{}.{}", pod_prefix, ordinal, settings.service_name());
  Identity identity = identity_of(settings, {name, name, settings.client_port, settings.server_port}, ordinal);
  identity.pod_prefix = pod_prefix;
  return identity;
}

std::string first_label(const std::string& host) { return is_ip_address(host) ? host : host.substr(0, host.find('.')); }

Identity identify_listed(const Settings& settings, const std::string& host_name) {
  const auto& members = settings.members;
  auto entry = std::ranges::find(members, host_name, &MemberSettings::name);
  const auto on_this_host = [&](const MemberSettings& member) {
    return member.name == first_label(host_name) || member.host == host_name || first_label(member.host) == host_name;
  };
  if (entry == members.end() && count_if(members, on_this_host) == 1)
    entry = std::ranges::find_if(members, on_this_host);
  if (entry == members.end()) {
    settings.reject(
        "etcd.members",
        fmt::format("expected exactly one entry with the name or host \"{}\"; choose one with --name", host_name));
  }
  return identity_of(settings, *entry, static_cast<std::size_t>(entry - members.begin()));
}

}  // namespace

Identity identify(const Settings& settings, const std::string& host_name) {
  if (!settings.members.empty()) return identify_listed(settings, host_name);
  if (settings.kubernetes_namespace.empty())
    settings.reject("namespace", "expected the pod's namespace, or etcd.members outside Kubernetes");
  const std::string pod = first_label(host_name);
  const std::string prefix = pod.substr(0, pod.find_last_not_of("0123456789") + 1);
  const std::string digits = pod.substr(prefix.size());
  if (!is_name(pod, "-") || digits.empty() || digits.size() > 4 || digits != std::to_string(std::stoul(digits))) {
    throw BadInput(fmt::format(
        "the host name \"{}\" has no ordinal: expected one like etcd-0; give --name, or set etcd.members in {}",
        host_name, settings.files));
  }
  return pod_identity(settings, prefix, std::stoul(digits));
}

std::vector<Member> listed_members(const Settings& settings) {
  std::vector<Member> members;
  members.reserve(settings.members.size());
  for (const MemberSettings& entry : settings.members)
    members.push_back(identity_of(settings, entry, members.size()).member);
  return members;
}

std::vector<Member> pod_members(const Settings& settings, const std::string& pod_prefix, std::size_t size) {
  std::vector<Member> members;
  while (members.size() < size) members.push_back(pod_identity(settings, pod_prefix, members.size()).member);
  return members;
}

}  // namespace entrypoint
