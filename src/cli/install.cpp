// `install`: how an init container brings this binary to an image that has no shell.

#include <fmt/core.h>

#include "cli/command.h"
#include "os/errors.h"

namespace entrypoint {
namespace {

ExitStatus install(const Invocation& invocation) {
  const Path target = Path(invocation.operand) / "etcd-entrypoint";
  if (!std::filesystem::is_directory(invocation.operand)) throw BadInput(invocation.operand + ": expected a directory");
  const Path source = own_binary();
  write_durably(target, read_file(source, std::filesystem::file_size(source)), std::filesystem::perms{0755});
  fmt::print("{}\n", target.string());
  return exit_done;
}

}  // namespace

Command install_command() {
  return {.name = "install", .operand = "DIR", .summary = "Copy this binary to DIR/etcd-entrypoint", .main = install};
}

}  // namespace entrypoint
