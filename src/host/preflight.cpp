#include <fmt/format.h>
#include <unistd.h>

#include "host/etcd_binary.h"
#include "net/certificates.h"
#include "os/files.h"

namespace entrypoint {

void check_certificates(const Settings& settings) {
  if (!settings.tls.enabled) return;
  const auto check = [&](const char* key, const std::string& file, const auto& load) {
    try {
      if (!file.empty()) load();
    } catch (const BadInput& error) {
      settings.reject(key, error.what());
    }
  };
  const TlsSettings& tls = settings.tls;
  const bool is_ours_too = tls.client_cert_auth && tls.client_cert.empty();
  check("etcd.tls.cert", tls.cert, [&] { load_identity(tls.cert, tls.key); });
  if (is_ours_too) check("etcd.tls.cert", tls.cert, [&] { check_client_identity(tls.cert, tls.key); });
  check("etcd.tls.peer_cert", tls.peer_cert, [&] { check_client_identity(tls.peer_cert, tls.peer_key); });
  check("etcd.tls.client_cert", tls.client_cert, [&] { check_client_identity(tls.client_cert, tls.client_key); });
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

Texts warn_of_missing_files(const CommandLine& command_line) {
  Texts warnings;
  for (const auto& [flag, file] : command_line.user_flags()) {
    const bool is_pem = flag.ends_with("cert-file") || flag.ends_with("key-file") || flag.ends_with("ca-file");
    if (is_pem && !file.empty() && ::access(file.c_str(), R_OK) != 0)
      warnings.push_back(fmt::format(
          "etcd may die for want of {}, which --{} names; correct that argument, or provide the file", file, flag));
  }
  return warnings;
}

void check_files(const Pod& pod) {
  const Settings& settings = pod.settings;
  const auto check = [&](const std::string& key, const std::string& file) {
    if (file.empty() || (::access(file.c_str(), R_OK) == 0 && !fs::is_directory(file))) return;
    settings.reject(key, fmt::format("expected a readable file at {}", file));
  };
  if (settings.tls.enabled)
    for (const auto& [key, file] : settings.tls.files()) check("etcd." + key, file);
  check("etcd.auth.password_file", settings.auth.password_file);
  try {
    pod.volume.require_write_access();
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::read_only_file_system) return;
    settings.reject("etcd.data_dir", fmt::format("expected a directory that can be written at {} ({})",
                                                 pod.volume.data_dir().string(), error.what()));
  }
}

}  // namespace entrypoint
