#include "cli/command.h"

namespace entrypoint {

// Each is in the file of its name.
Command run_command();
Command promote_command();
Command ready_command();
Command leave_command();
Command install_command();
Command manifest_command();
Command recover_command();

std::vector<Command> commands() {
  return {
      run_command(),
      promote_command(),
      ready_command(),
      leave_command(),
      install_command(),
      manifest_command(),
      recover_command(),
  };
}

}  // namespace entrypoint
