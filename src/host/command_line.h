// etcd's arguments and environment, worked out before anything changes. No I/O.
#pragma once

#include "config/settings.h"
#include "core/action.h"
#include "os/process.h"

namespace entrypoint {

// What this process was given.
struct Surroundings {
  Texts arguments;    // those after `--`
  Texts environment;  // NAME=value
  Texts addresses;    // this host's
};

class CommandLine {
 public:
  // Throws BadInput for an argument that would defeat the promises, or shut out our own calls.
  CommandLine(const Settings& settings, const Identity& self, const Surroundings& surroundings);

  const std::string& data_dir() const { return data_dir_; }
  const std::string& wal_dir() const { return wal_dir_; }                // empty for etcd's default
  const std::string& listen_address() const { return listen_address_; }  // empty for all
  std::uint64_t snapshot_count() const { return snapshot_count_; }       // zero for etcd's default
  const std::map<std::string, std::string>& user_flags() const { return user_flags_; }
  const Texts& warnings() const { return warnings_; }

  // Has the --initial-cluster flags if the action starts etcd, and the corruption checks that this version knows.
  Program program(const std::string& binary, const Action& action, Version version = {}) const;

 private:
  void add(const std::string& flag, const std::string& value);
  void add_urls(const Settings& settings, const Identity& self, const Texts& addresses);
  void add_tls(const TlsSettings& tls);
  void add_corruption_checks(std::map<std::string, std::string>& flags, Version version) const;
  void filter_environment(const Texts& environment);
  void check_that_we_get_in(const Settings& settings, const Identity& self) const;

  Member self_;
  std::map<std::string, std::string> user_flags_;  // the last value of each
  std::map<std::string, std::string> own_flags_;   // none that the user gives too
  Texts user_arguments_;
  Texts environment_;
  Texts warnings_;
  std::string data_dir_;
  std::string wal_dir_;
  std::string listen_address_;
  std::uint64_t snapshot_count_ = 0;
  bool checks_corruption_ = false;
};

// Whether the flag decides who this member is, which cluster it belongs to, or whether etcd runs at all.
bool is_ours_to_decide(std::string_view flag);

// Why etcd, given this value, would shut out the calls that heal a cluster, and what to do instead. Empty if it
// would not. `advertises_elsewhere`: the user also gives advertise-client-urls, and so says where to call.
std::string why_it_shuts_us_out(std::string_view flag, const std::string& value, const Settings& settings,
                                const Identity& self, bool advertises_elsewhere);

}  // namespace entrypoint
