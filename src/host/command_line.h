// etcd's arguments and environment, worked out before anything changes. No I/O.
#pragma once

#include "config/identity.h"
#include "core/action.h"
#include "os/process.h"

namespace entrypoint {

// What this process was given.
struct Surroundings {
  std::vector<std::string> arguments;    // those after `--`
  std::vector<std::string> environment;  // NAME=value
  std::vector<std::string> addresses;    // this host's
};

class CommandLine {
 public:
  // Throws BadInput for an argument that would defeat the promises, or shut out our own calls.
  CommandLine(const Settings& settings, const Identity& self, const Surroundings& surroundings);

  const std::string& data_dir() const { return data_dir_; }
  const std::string& wal_dir() const { return wal_dir_; }                // empty for etcd's default
  const std::string& listen_address() const { return listen_address_; }  // empty for all
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Has the --initial-cluster flags if the action starts etcd.
  Program program(const std::string& binary, const Action& action) const;

 private:
  void add(const std::string& flag, const std::string& value);
  void add_urls(const Settings& settings, const Identity& self, const std::vector<std::string>& addresses);
  void add_tls(const TlsSettings& tls);
  void filter_environment(const std::vector<std::string>& environment);
  void check_that_we_get_in(const Settings& settings, const Identity& self) const;

  Member self_;
  std::map<std::string, std::string> user_flags_;  // the last value of each
  std::map<std::string, std::string> own_flags_;   // none that the user gives too
  std::vector<std::string> user_arguments_;
  std::vector<std::string> environment_;
  std::vector<std::string> warnings_;
  std::string data_dir_;
  std::string wal_dir_;
  std::string listen_address_;
};

}  // namespace entrypoint
