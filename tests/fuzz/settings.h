#pragma once

#include "config/settings.h"
#include "fuzz/property.h"
#include "host/command_line.h"
#include "os/files.h"

namespace entrypoint::fuzz {

// Empty if the file is refused, which it may be only with BadInput, and by its name.
inline std::vector<std::string> etcd_arguments_for(const std::string& text) {
  try {
    const Settings settings = parse_settings({{"globals.json", text}});
    const Identity self = identify(settings, "etcd-0");
    for (const int port : {self.client_port, self.server_port}) PROPERTY(port > 0 && port < 65536);
    PROPERTY(settings.replicas.value_or(0) <= member_limit && settings.members.size() <= member_limit);
    for (const std::string& word : {self.member.name, self.member.peer_url}) {
      PROPERTY(is_one_plain_line(word) && word.find_first_of(",= @") == std::string::npos);
    }
    for (const std::string& url : settings.endpoints) PROPERTY(parse_endpoint(url) == url);
    return CommandLine(settings, self, {}).program("etcd", Restart{}).arguments;
  } catch (const BadInput& error) {
    PROPERTY(std::string_view(error.what()).find("globals.json") != std::string_view::npos);
    return {};
  }
}

inline void check_settings(std::string_view input) {
  const auto arguments = etcd_arguments_for(std::string(input));
  for (const std::string& argument : arguments) {
    PROPERTY(argument.find('\0') == std::string::npos);
    PROPERTY(!argument.starts_with("--force-new-cluster=") && argument != "--initial-cluster-state=new");
  }
  if (!arguments.empty() && input.starts_with('{')) {
    PROPERTY(etcd_arguments_for("\xEF\xBB\xBF" + std::string(input) + "\r\n") == arguments);
  }
}

}  // namespace entrypoint::fuzz
