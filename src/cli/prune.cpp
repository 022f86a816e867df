// `prune`: the one command that deletes data. The stock etcd image has no `rm`.

#include <fmt/core.h>

#include "cli/command.h"
#include "core/running.h"
#include "etcd/set_aside.h"
#include "os/text.h"

namespace entrypoint {
namespace {

ExitStatus prune(const Invocation& invocation) {
  Pod pod = invocation.pod();
  const auto found = list_set_aside(pod.volume());
  if (found.empty()) return report(done_because("nothing is set aside in " + pod.volume().data_dir().string()));

  const bool dry_run = invocation.has("dry-run");
  if (!dry_run) {
    Facts facts = pod.local_facts();
    pod.observe(facts, {.depth = Depth::own_health});
    if (const Step verdict = decide_readiness(facts); verdict.action != Action::done) {
      return report(refuse_because("only a healthy voter can spare what it has set aside, but " + verdict.reason));
    }
  }
  for (const auto& [path, bytes] : found) {
    if (!dry_run) std::filesystem::remove_all(path);
    fmt::print("{} {} ({})\n", dry_run ? "would delete" : "deleted", path.string(), size_text(bytes));
  }
  return exit_done;
}

}  // namespace

Command prune_command() {
  return {.name = "prune",
          .summary = "List and delete the data that was set aside, on a healthy voter only",
          .flags = {{"dry-run", "", "Only list it, on any member"}},
          .main = prune};
}

}  // namespace entrypoint
