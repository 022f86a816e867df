#include "cli/command.h"

namespace entrypoint {

// Each is in the file of its name.
Command run_command();
Command promote_command();
Command ready_command();
Command leave_command();
Command install_command();
Command status_command();
Command remove_command();
Command rejoin_command();
Command prune_command();
Command reconcile_command();
Command manifest_command();
Command recover_command();
Command snapshot_command();

std::vector<Command> commands() {
  return {
      run_command(),      promote_command(), ready_command(),    leave_command(), install_command(),
      status_command(),   remove_command(),  rejoin_command(),   prune_command(), reconcile_command(),
      manifest_command(), recover_command(), snapshot_command(),
  };
}

}  // namespace entrypoint
