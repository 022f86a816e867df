#include "pod/preflight.h"

#include <fmt/format.h>
#include <unistd.h>

#include "etcd/replies.h"
#include "net/certificates.h"
#include "os/errors.h"
#include "os/text.h"

namespace entrypoint {

void check_certificates(const Settings& settings) {
  const auto check = [&](const char* key, const std::string& file, const auto& load) {
    try {
      if (!file.empty()) load();
    } catch (const BadInput& error) {
      settings.reject(key, error.what());
    }
  };
  const TlsSettings& tls = settings.tls;
  check("etcd.tls.cert", tls.cert, [&] { load_identity(tls.cert, tls.key); });
  check("etcd.tls.peer_cert", tls.peer_cert, [&] { load_identity(tls.peer_cert, tls.peer_key); });
  check("etcd.tls.client_cert", tls.client_cert, [&] { load_identity(tls.client_cert, tls.client_key); });
  check("etcd.tls.ca", tls.ca, [&] { check_authority(tls.ca); });
  check("etcd.tls.peer_ca", tls.peer_ca, [&] { check_authority(tls.peer_ca); });
}

Path find_etcd(const Settings& settings) {
  auto path = find_program(settings.binary.empty() ? "/usr/local/bin/etcd" : settings.binary);
  if (!path && settings.binary.empty()) path = find_program("etcd");
  if (!path) {
    settings.reject("etcd.binary",
                    fmt::format("expected an executable etcd at {}",
                                settings.binary.empty() ? "/usr/local/bin/etcd or on PATH" : settings.binary));
  }
  return *path;
}

void check_files(const Pod& pod) {
  const Settings& settings = pod.settings();
  const auto check = [&](const std::string& key, const std::string& file) {
    if (file.empty() || (::access(file.c_str(), R_OK) == 0 && !std::filesystem::is_directory(file))) return;
    settings.reject(key, fmt::format("expected a readable file at {}", file));
  };
  if (settings.tls.enabled) {
    for (const auto& [key, file] : settings.tls.files()) check("etcd." + key, file);
  }
  check("etcd.auth.password_file", settings.auth.password_file);
  if (const std::string problem = pod.volume().write_problem(); !problem.empty()) {
    settings.reject("etcd.data_dir", fmt::format("expected a directory that can be written at {} ({})",
                                                 pod.volume().data_dir().string(), problem));
  }
}

Version check_etcd(const Pod& pod, const Path& etcd) {
  if (pod.settings().tls.enabled) check_certificates(pod.settings());

  // etcd parses all its flags before it prints its version and exits.
  Program program = pod.command_line().program(etcd, {});
  program.arguments.insert(program.arguments.begin() + 1, "--version");
  const auto [succeeded, output] = run_to_end(program);
  if (!succeeded) {
    pod.settings().reject("etcd.additional_arguments",
                          fmt::format("expected arguments, here and after --, that {} takes, but it says: {}",
                                      etcd.string(), printable(output.substr(0, output.find('\n')))));
  }
  constexpr std::string_view label = "etcd Version: ";
  const std::size_t at = output.find(label);
  return at == std::string::npos ? Version{} : parse_version(output.substr(at + label.size())).value_or(Version{});
}

}  // namespace entrypoint
