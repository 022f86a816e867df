// The command line: flags in, text out. A command picks a job and words its result.
#pragma once

#include "jobs/jobs.h"
#include "real/world.h"

namespace entrypoint {

enum ExitStatus { exit_done = 0, exit_failed = 1, exit_bad_input = 2 };

struct Flag {
  std::string name;
  std::string value;  // what to call its value; empty for a switch
  std::string help;
};

struct Command {
  std::string name;
  std::string operand;  // what to call its one operand, if it has one
  ExitStatus (*main)(const Invocation&) = nullptr;
  std::string summary;
  std::vector<Flag> flags;  // beyond those that every command takes
};

// The first is the default.
std::vector<Command> commands();

// A command with its invocation, or else a text to print: the help or the version. Throws BadInput.
struct Parsed {
  std::optional<Command> command;
  Invocation invocation;
  std::string text;
};
Parsed parse_arguments(Texts arguments, std::string_view version);

// Logs how a job has ended.
ExitStatus report(RealWorld& real, const Step& outcome);

// The commands that have a file of their own.
ExitStatus run_command(const Invocation& invocation);
ExitStatus status_command(const Invocation& invocation);
ExitStatus manifest_command(const Invocation& invocation);
ExitStatus snapshot_command(const Invocation& invocation);

}  // namespace entrypoint
