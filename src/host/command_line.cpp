#include "host/command_line.h"

#include <fmt/format.h>

#include "net/address.h"
#include "os/text.h"

namespace entrypoint {
namespace {

constexpr std::string_view why_refused = "refused, since etcd-entrypoint must decide this itself; remove it";

// As Go reads them: one dash or two, and the value after `=` or in the next argument.
void note_flags(const Texts& arguments, std::map<std::string, std::string>& flags) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (!argument.starts_with('-')) continue;
    const std::size_t start = argument.starts_with("--") ? 2 : 1;
    const std::size_t equals = argument.find('=');
    const std::string flag = argument.substr(start, equals - start);
    if (is_ours_to_decide(flag)) throw BadInput(fmt::format("the argument --{}: {}", flag, why_refused));
    const bool inline_value = equals != std::string::npos;
    flags[flag] = inline_value ? argument.substr(equals + 1) : i + 1 < arguments.size() ? arguments[i + 1] : "";
  }
}

// "ETCD_DATA_DIR" gives "etcd-data-dir".
std::string dashed(std::string_view variable) {
  std::string name = lower_case(std::string(variable));
  std::ranges::replace(name, '_', '-');
  return name;
}

// Empty unless the variable is one of etcd's.
std::string flag_of(std::string_view variable) {
  constexpr std::string_view prefix = "ETCD_";
  return variable.starts_with(prefix) ? dashed(variable.substr(prefix.size())) : "";
}

std::string value_in(const Texts& environment, const std::string& name) {
  const auto found =
      std::ranges::find_if(environment, [&](const auto& entry) { return entry.starts_with(name + "="); });
  return found == environment.end() ? "" : found->substr(name.size() + 1);
}

std::string choose_listen_address(const Settings& settings, const Identity& self, const Texts& addresses) {
  const std::string& chosen = settings.listen_address;
  if (!chosen.empty()) return chosen == "0.0.0.0" || chosen == "::" ? "" : chosen;
  if (self.host == "localhost") return "127.0.0.1";
  return is_loopback(self.host) || first_with(addresses, self.host) != nullptr ? self.host : "";
}

// `name=url,…`
std::string initial_cluster(const MemberEntries& members) {
  Texts entries;
  for (const MemberEntry& entry : members)
    for (const std::string& url : entry.peer_urls) entries.push_back(entry.name + "=" + url);
  return fmt::to_string(fmt::join(entries, ","));
}

// Where the user has switched it on, in any spelling.
void switch_initial_check_off(Program& etcd) {
  constexpr std::string_view gate = "InitialCorruptCheck=";
  for (Texts* texts : {&etcd.arguments, &etcd.environment}) {
    std::erase_if(*texts, [](const Text& text) {
      return dashed(text.substr(0, text.find('='))).ends_with("experimental-initial-corrupt-check");
    });
    for (Text& text : *texts) {
      if (const std::size_t at = text.find(gate); at != Text::npos)
        text.replace(at, text.find(',', at) - at, Text(gate) + "false");
    }
  }
}

}  // namespace

CommandLine::CommandLine(const Settings& settings, const Identity& self, const Surroundings& surroundings)
    : self_(self.member), listen_address_(choose_listen_address(settings, self, surroundings.addresses)) {
  for (const auto& [flag, value] : settings.additional_arguments) {
    if (is_ours_to_decide(flag)) settings.reject("etcd.additional_arguments." + flag, why_refused);
    user_arguments_.push_back(fmt::format("--{}={}", flag, value));
  }
  user_arguments_.insert(user_arguments_.end(), surroundings.arguments.begin(), surroundings.arguments.end());
  note_flags(user_arguments_, user_flags_);

  const auto given = [&](const std::string& flag, const std::string& otherwise) {
    return user_flags_.contains(flag) ? user_flags_[flag] : otherwise;
  };
  const std::string inherited = value_in(surroundings.environment, "ETCD_DATA_DIR");
  data_dir_ = given("data-dir", settings.data_dir.empty() ? inherited : settings.data_dir);
  if (data_dir_.empty()) data_dir_ = self_.name + ".etcd";
  wal_dir_ = given("wal-dir", value_in(surroundings.environment, "ETCD_WAL_DIR"));

  const auto number = [&](const std::string& flag, const char* variable, long otherwise) {
    const std::string text = given(flag, value_in(surroundings.environment, variable));
    return text.empty() ? otherwise : std::strtol(text.c_str(), nullptr, 0);
  };
  snapshot_count_ = static_cast<std::uint64_t>(std::max(number("snapshot-count", "ETCD_SNAPSHOT_COUNT", 0), 0L));
  checks_corruption_ = settings.corruption_checks;

  // etcd checks this only once it starts for good, when a joiner has its member entry already.
  const long election = number("election-timeout", "ETCD_ELECTION_TIMEOUT", 1000);
  const long heartbeat = number("heartbeat-interval", "ETCD_HEARTBEAT_INTERVAL", 100);
  if (heartbeat < 1 || election / 5 < heartbeat || election > 50000) {
    settings.reject(
        "etcd.additional_arguments",
        fmt::format("expected an election-timeout of at least 5 times the heartbeat-interval and at most 50000, "
                    "not {} with {}",
                    election, heartbeat));
  }

  add("name", self_.name);
  if (data_dir_ != inherited) add("data-dir", data_dir_);
  add_urls(settings, self, surroundings.addresses);
  if (settings.tls.enabled) add_tls(settings.tls);
  filter_environment(surroundings.environment);
  if (!self_.name.empty()) check_that_we_get_in(settings, self);  // a visitor starts no etcd
}

void CommandLine::check_that_we_get_in(const Settings& settings, const Identity& self) const {
  const auto problem_with = [&](const std::string& flag, const std::string& value) {
    return why_it_shuts_us_out(flag, value, settings, self, user_flags_.contains("advertise-client-urls"));
  };
  for (const auto& [flag, value] : user_flags_) {
    const std::string problem = problem_with(flag, value);
    if (!problem.empty()) throw BadInput(fmt::format("etcd's argument --{} is refused: {}", flag, problem));
  }
  for (const std::string& entry : environment_) {
    const std::string variable = entry.substr(0, entry.find('='));
    const std::string value = value_in(environment_, variable);
    const std::string problem = value.empty() ? "" : problem_with(flag_of(variable), value);
    if (!problem.empty()) throw BadInput(fmt::format("the variable {} is refused: {}", variable, problem));
  }
}

void CommandLine::add(const std::string& flag, const std::string& value) {
  if (!user_flags_.contains(flag)) own_flags_[flag] = value;
}

void CommandLine::add_urls(const Settings& settings, const Identity& self, const Texts& addresses) {
  const bool tls = settings.tls.enabled;
  const std::string address = listen_address_.empty() ? "0.0.0.0" : listen_address_;  // in Go, IPv6 too
  Texts client_urls{make_url(tls, address, self.client_port)};
  // Members that share loopback would all want the plain port.
  // A host that has no address yet keeps the wildcard instead, or no client would ever reach it.
  const bool has_address = !listen_address_.empty() || !all_of(addresses, is_loopback);
  if (tls && !settings.tls.client_cert_auth && !is_loopback(address) && has_address) {
    if (listen_address_.empty()) {  // the wildcard would take 127.0.0.1 too
      client_urls.clear();
      for (const std::string& own : addresses)
        if (!is_loopback(own)) client_urls.push_back(make_url(true, own, self.client_port));
    }
    client_urls.push_back(make_url(false, "127.0.0.1", self.client_port));
  }
  add("listen-client-urls", fmt::to_string(fmt::join(client_urls, ",")));
  add("listen-peer-urls", make_url(tls, address, self.server_port));
  add("advertise-client-urls", self_.client_url);
  add("initial-advertise-peer-urls", self_.peer_url);
  if (settings.metrics_port != 0) add("listen-metrics-urls", make_url(false, address, settings.metrics_port));
}

void CommandLine::add_tls(const TlsSettings& tls) {
  add("cert-file", tls.cert);
  add("key-file", tls.key);
  if (tls.client_cert_auth) {  // a trusted CA alone makes etcd demand certificates
    add("client-cert-auth", "true");
    add("trusted-ca-file", tls.ca);
  }
  if (tls.peer_cert.empty()) return add("peer-auto-tls", "true");
  add("peer-cert-file", tls.peer_cert);
  add("peer-key-file", tls.peer_key);
  add("peer-trusted-ca-file", tls.peer_ca);
  add("peer-client-cert-auth", "true");
}

// The user's arguments come after ours and win, gate by gate. But etcd refuses a flag beside its variable, and 3.6 a
// gate beside its older flag.
void CommandLine::add_corruption_checks(std::map<std::string, std::string>& flags, Version version) const {
  const auto is_inherited = [&](const std::string& flag) {
    return any_of(environment_, [&](const Text& entry) { return flag_of(entry.substr(0, entry.find('='))) == flag; });
  };
  for (const auto& [flag, gate, since] :
       {std::tuple("experimental-initial-corrupt-check", "InitialCorruptCheck", Version{3, 3, 0}),
        {"experimental-compact-hash-check-enabled", "CompactHashCheck", {3, 5, 5}}}) {
    if (version < since || user_flags_.contains(flag) || is_inherited(flag)) continue;
    if (version < Version{3, 6, 0}) {
      flags[flag] = "true";
    } else if (!is_inherited("feature-gates")) {
      std::string& gates = flags["feature-gates"];
      gates += fmt::format("{}{}=true", gates.empty() ? "" : ",", gate);
    }
  }
}

void CommandLine::filter_environment(const Texts& environment) {
  for (const std::string& entry : environment) {
    const std::string variable = entry.substr(0, entry.find('='));
    const std::string name = dashed(variable);
    if (name == "http-proxy" || name == "https-proxy" || name == "all-proxy") continue;
    const std::string flag = flag_of(variable);
    // Images set ETCD_VERSION for their own use, and etcd 3.3 and 3.4 take it for --version.
    if (!flag.empty() &&
        (is_ours_to_decide(flag) || flag == "version" || own_flags_.contains(flag) || user_flags_.contains(flag))) {
      warnings_.push_back(fmt::format("{} is dropped from etcd's environment: it clashes with --{}", variable, flag));
    } else {
      environment_.push_back(entry);
    }
  }
}

Program CommandLine::program(const std::string& binary, const Action& action, Version version) const {
  auto flags = own_flags_;
  const auto* restart = std::get_if<Restart>(&action);
  const bool skips_check = restart != nullptr && restart->skips_corruption_check;
  if (checks_corruption_ && !skips_check) add_corruption_checks(flags, version);
  const auto found = [&](const Ticket& ticket) {
    flags["initial-cluster"] = initial_cluster(ticket.members);
    flags["initial-cluster-token"] = ticket.token;
    flags["initial-cluster-state"] = "new";
  };
  // Only our own name matters to a joiner. With data all this is ignored, unless the WAL has just vanished.
  const auto join = [&](const StartJoiner& start) {
    MemberEntries members{{.name = self_.name, .peer_urls = {self_.peer_url}}};
    for (const MemberEntry& entry : start.members)
      if (entry.id != start.member) members.push_back({.name = hex(entry.id), .peer_urls = entry.peer_urls});
    flags["initial-cluster"] = initial_cluster(members);
    flags["initial-cluster-state"] = "existing";
  };
  if (const auto* first = std::get_if<Found>(&action)) found(*first);
  if (const auto* later = std::get_if<StartFounder>(&action)) found(*later);
  if (const auto* joiner = std::get_if<StartJoiner>(&action)) join(*joiner);
  if (restart != nullptr) join({});
  Program program{.arguments = {binary}, .environment = environment_};
  for (const auto& [flag, value] : flags) program.arguments.push_back(fmt::format("--{}={}", flag, value));
  program.arguments.insert(program.arguments.end(), user_arguments_.begin(), user_arguments_.end());
  if (skips_check) switch_initial_check_off(program);
  return program;
}

}  // namespace entrypoint
