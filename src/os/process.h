// This process, and the programs that it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/files.h"

namespace entrypoint {

struct Program {
  std::vector<std::string> arguments;    // the first is the program's path
  std::vector<std::string> environment;  // NAME=value
};

struct Outcome {
  bool succeeded = false;
  std::string output;  // stdout and stderr together
};

std::vector<std::string> own_environment();
// Empty if unset.
std::string environment_variable(const char* name);
std::string own_host_name();
Path own_binary();

// A path to an executable file, or a name on PATH.
std::optional<Path> find_program(const std::string& name);

// Ends at once on SIGTERM and SIGINT, which the kernel would not do for PID 1. Every step survives a crash anyway.
void end_on_signals();

// Replaces this process, or throws.
[[noreturn]] void exec(const Program& program);

// The program is killed if this process ends first.
Outcome run_to_end(const Program& program);

// Starts a program that is not our child, so that the etcd that we become need not reap it.
void spawn_orphan(const Program& program);

// As a shell would take it.
std::string quoted_command(const std::vector<std::string>& arguments);

// Hex digits from the kernel's random source.
std::string random_word();

}  // namespace entrypoint
