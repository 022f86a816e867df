// The command line. To add a command, write its file, and list it in commands.cpp.
#pragma once

#include <map>
#include <optional>

#include "pod/pod.h"

namespace entrypoint {

enum ExitStatus { exit_done = 0, exit_failed = 1, exit_bad_input = 2 };

struct Flag {
  std::string name;
  std::string value;  // what to call its value; empty for a switch
  std::string help;
};

// What the user typed.
struct Invocation {
  std::multimap<std::string, std::string> flags;  // in order within a name
  std::string operand;
  std::vector<std::string> etcd_arguments;

  bool has(const std::string& flag) const { return flags.contains(flag); }
  std::vector<std::string> all(const std::string& flag) const;
  // Of a flag that is given more than once, the last counts.
  std::string text(const std::string& flag, const std::string& otherwise = "") const;
  // Throws BadInput unless it is a whole number from `least` to `most`.
  std::size_t number(const std::string& flag, std::size_t otherwise, std::size_t least, std::size_t most) const;

  // The --globals files, with --etcd and --endpoint applied. Throws BadInput.
  Settings settings() const { return settings(settings_files()); }
  Settings settings(const std::vector<SettingsFile>& files) const;
  std::vector<SettingsFile> settings_files() const;
  Pod pod() const;
  // A visitor with --endpoint, or on a host that is no member while the settings have client URLs.
  Pod pod_or_visitor() const;
};

struct Command {
  std::string name;
  std::string operand;  // what to call its one operand, if it has one
  std::string summary;
  std::vector<Flag> flags;  // beyond those that every command takes
  ExitStatus (*main)(const Invocation&) = nullptr;
};

// The first is the default.
std::vector<Command> commands();

// A command with its invocation, or else a text to print: the help or the version. Throws BadInput.
struct Parsed {
  std::optional<Command> command;
  Invocation invocation;
  std::string text;
};
Parsed parse_arguments(std::vector<std::string> arguments, std::string_view version);

// Logs how Pod::pursue() ended.
ExitStatus report(const Step& outcome);

}  // namespace entrypoint
