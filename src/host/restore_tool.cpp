#include "host/restore_tool.h"

#include <spdlog/spdlog.h>

#include "core/ownership.h"
#include "core/upgrading.h"
#include "disk/database.h"
#include "disk/ticket.h"
#include "os/text.h"

namespace entrypoint {
namespace {

namespace fs = std::filesystem;

// etcdctl does it up to 3.5, and etcdutl from 3.5.
Outcome run_restore_tool(const Path& etcd, const std::vector<std::string>& arguments) {
  for (const Path& name :
       {etcd.parent_path() / "etcdutl", etcd.parent_path() / "etcdctl", Path("etcdutl"), Path("etcdctl")}) {
    const auto tool = find_program(name);
    if (!tool) continue;
    Program program{.arguments = {*tool, "snapshot", "restore"}, .environment = {"ETCDCTL_API=3"}};
    program.arguments.insert(program.arguments.end(), arguments.begin(), arguments.end());
    return run_to_end(program);
  }
  throw std::runtime_error(fmt::format("neither etcdutl nor etcdctl is beside {} or on PATH", etcd.string()));
}

// The IDs are hashes of the token, so a successor's takes some 65,000 tries.
std::string choose_token(const Pod& pod, Id predecessor) {
  const std::string stem = pod.settings.token + "-" + random_word();
  Ticket ticket{.members = {{.peer_urls = {pod.identity.member.peer_url}}}, .token = stem};
  for (int tries = 0; predecessor != 0 && !is_successor(with_founding_ids(ticket).cluster_id, predecessor); ++tries) {
    ticket.token = stem + std::to_string(tries);
  }
  return ticket.token;
}

}  // namespace

bool can_bump_revision(const Path& etcd) {
  return run_restore_tool(etcd, {"--help"}).output.find("bump-revision") != std::string::npos;
}

void stage_restore(Pod& pod, EtcdBinary& binary, const Path& snapshot, Id predecessor) {
  const Path& etcd = binary.path();
  const Reason objection = objection_to_restore(binary.version(), read_database(snapshot).value_or(Database{}));
  if (objection && !pod.settings.skip_upgrade_check) throw std::runtime_error(say(objection));

  const Member& self = pod.identity.member;
  const Path target = pod.volume.scratch_dir() / "restored";
  fs::remove_all(target);
  std::vector<std::string> arguments{fs::absolute(snapshot),
                                     "--data-dir=" + target.string(),
                                     "--name=" + self.name,
                                     "--initial-cluster=" + self.name + "=" + self.peer_url,
                                     "--initial-advertise-peer-urls=" + self.peer_url,
                                     "--initial-cluster-token=" + choose_token(pod, predecessor)};
  // A database is whole pages; a snapshot has its checksum after them.
  if (fs::file_size(snapshot) % 512 == 0) arguments.emplace_back("--skip-hash-check");
  if (can_bump_revision(etcd)) {
    arguments.insert(arguments.end(), {fmt::format("--bump-revision={}", revision_bump), "--mark-compacted"});
  } else {
    spdlog::warn(say(why::cannot_bump_revision()));
  }
  const Outcome outcome = run_restore_tool(etcd, arguments);
  if (!outcome.succeeded) throw std::runtime_error("the restore tool failed: " + last_words(outcome.output));
  pod.volume.stage(target / "member", binary.start_as(0));
}

}  // namespace entrypoint
