// Runs etcd as a child, for the experiment of core/damage.h.

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "disk/own_files.h"
#include "os/text.h"
#include "real/world.h"

namespace entrypoint {
namespace {

using Steady = std::chrono::steady_clock;

// A child's output, which goes on to our own log.
class Output {
 public:
  const Descriptor& file() const { return file_; }

  // Returns its end, as far as it is written.
  const std::string& pass_on() {
    std::string block(1 << 16, '\0');
    for (ssize_t size = 0; (size = ::pread(file_.get(), block.data(), block.size(), passed_)) > 0; passed_ += size) {
      tail_.append(block, 0, static_cast<std::size_t>(size));
      std::fwrite(block.data(), 1, static_cast<std::size_t>(size), stderr);
    }
    return tail_.erase(0, tail_.size() - std::min(tail_.size(), small_file_limit));
  }

 private:
  Descriptor file_{checked(::memfd_create("etcd", MFD_CLOEXEC), "memfd_create")};
  off_t passed_ = 0;
  std::string tail_;
};

// Go answers some signals from outside, such as SIGQUIT, with their name and an exit status of its own.
Trial judge_end(int exit_status, const std::string& output) {
  const auto says = [&](const char* words) { return output.find(words) != std::string::npos; };
  if (exit_status == 0 || exit_status > 128 || says("\nSIG") || output.starts_with("SIG")) return {Trial::End::killed};
  const auto excuses = {"no space left",
                        "quota exceeded",
                        "read-only file system",
                        "permission denied",
                        "operation not permitted",
                        "out of memory",
                        "cannot allocate memory",
                        "too many open files",
                        "resource temporarily unavailable",
                        "failed to create new OS thread",
                        "already in use",
                        "already locked"};
  // An argument may forbid what this data holds, and every fresh copy would hold too.
  const std::string words = last_words(output);
  const bool names_a_flag = words.find(" --") != std::string::npos || says("disallowed custom content");
  return {.end = Trial::End::died,
          .last_words = words,
          .blames_host = names_a_flag || any_of(excuses, says),
          .failed_check = says("found data inconsistency with peers")};
}

// The other founder never comes, so no client is ever served. Nothing in its list is ours, so no pod takes it for ours.
Ticket scratch_founders() {
  return with_founding_ids({.members = {{.name = "scratch", .peer_urls = {"http://127.0.0.1:0"}},
                                        {.name = "nobody", .peer_urls = {"http://127.0.0.2:0"}}},
                            .token = random_word()});
}

// Of a flag that is given twice the last counts, but etcd refuses a flag beside its variable.
void move_to_scratch(Program& etcd, const Path& scratch, const MemberEntry& self) {
  std::erase_if(etcd.environment, [](const Text& entry) {
    return entry.starts_with("ETCD_DATA_DIR=") || entry.starts_with("ETCD_WAL_DIR=");
  });
  etcd.arguments.insert(etcd.arguments.end(),
                        {"--data-dir=" + (scratch / "data").string(), "--wal-dir=" + (scratch / "wal").string(),
                         "--name=" + self.name, "--initial-advertise-peer-urls=" + self.peer_urls.front()});
}

}  // namespace

Trial RealWorld::try_etcd(const TryEtcd& trial, const Disk& disk) {
  const Ticket founders = scratch_founders();
  Program etcd = trial.on_scratch ? etcd_program(Found{founders})
                                  : etcd_program(Restart{.skips_corruption_check = trial.skips_corruption_check});
  std::optional<Scratch> scratch;
  if (trial.on_scratch) {
    scratch.emplace(pod.volume);
    move_to_scratch(etcd, pod.volume.scratch_dir(), founders.members.front());
  }

  // By its cluster's ID, since another process may have the port.
  const auto is_up = [&] {
    return ask_own_peer_port(network, pod.identity.member).list.cluster_id ==
           (trial.on_scratch ? founders.cluster_id : disk.cluster_id);
  };
  const auto serves = [&] {
    return fetch(network.api.client_request(pod.identity.member.client_url, "/version"), trial_probe).ok();
  };

  Output output;
  Child child(etcd, output.file());
  const auto runs_until = [&](Duration limit, const std::function<bool()>& done) {
    for (const auto end = Steady::now() + limit; child.running() && Steady::now() < end; sleep(process_poll)) {
      output.pass_on();
      if (done()) return true;
    }
    return false;
  };
  const bool came_up = runs_until(longest_trial, is_up);
  if (came_up)
    runs_until(trial.on_scratch ? time_to_die_on_scratch : time_to_die, [&] { return !trial.on_scratch && serves(); });
  if (!child.running()) return judge_end(child.exit_status(), output.pass_on());
  if (!trial.on_scratch) {  // it may lead by now, and then hands over
    child.signal(SIGTERM);
    runs_until(time_to_stop, [] { return false; });
  }
  child.finish(SIGKILL);
  output.pass_on();
  return {came_up || !trial.on_scratch ? Trial::End::lived : Trial::End::killed};
}

}  // namespace entrypoint
