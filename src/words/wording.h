// Turns reasons and actions into text. Nothing reads that text again.
#pragma once

#include "core/step.h"

namespace entrypoint {

// How to type a command so that it gets the settings that this process has. The texts are ready for a shell.
struct Shell {
  std::string own_name;  // empty for a visitor
  std::string program = "etcd-entrypoint";
  std::string settings;        // " --globals FILE"
  std::string endpoints;       // " --endpoint URL"
  std::string etcd_arguments;  // " -- --data-dir DIR"
  bool needs_name = false;
  std::string etcdctl = "etcdctl";
};

// Empty for no reason.
std::string say(const Reason& reason, const Shell& shell = {});
// "remove member 8e9e05c52164694d"
std::string say(const Action& action);

}  // namespace entrypoint
