// `run`: look, decide, act, and again, until the step is to become etcd.

#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "core/decide.h"
#include "core/describe.h"
#include "etcd/ticket.h"
#include "net/responder.h"
#include "os/errors.h"
#include "pod/preflight.h"
#include "pod/replay.h"
#include "pod/restorer.h"

namespace entrypoint {
namespace {

// `promote`, with the settings that this process has.
Program promote_program(const Invocation& invocation) {
  Program program{.arguments = {own_binary(), "promote"}, .environment = own_environment()};
  for (const auto& [flag, value] : invocation.flags)
    program.arguments.insert(program.arguments.end(), {"--" + flag, value});
  program.arguments.emplace_back("--");
  program.arguments.insert(program.arguments.end(), invocation.etcd_arguments.begin(), invocation.etcd_arguments.end());
  return program;
}

class Start {
 public:
  explicit Start(const Invocation& invocation)
      : pod_(invocation.pod()), etcd_(find_etcd(pod_.settings())), promote_(promote_program(invocation)) {
    check_files(pod_);
    if (!pod_.volume().read().has_data()) preflight();
    for (const std::string& warning : pod_.settings().warnings) spdlog::warn(warning);
    for (const std::string& warning : pod_.command_line().warnings()) spdlog::warn(warning);
  }

  void print_next_step() {
    Facts facts = pod_.local_facts();
    Step step = look_and_decide(facts);
    std::optional<std::string> snapshot;
    try {
      if (step.action == Action::offer_ticket || step.action == Action::found) snapshot = restorer_.preview();
    } catch (const std::runtime_error& error) {
      step = wait_because(error.what());
    }
    if (snapshot) step.action = Action::restart;  // which is how etcd starts after a restore
    fmt::print("sees: {}\nstep: {}\nreason: {}\ncommand: {}\n", describe(facts),
               snapshot ? "restore " + *snapshot : describe(step), step.reason,
               quoted_command(pod_.command_line().program(etcd_, step).arguments));
  }

  [[noreturn]] void become_etcd() {
    // New pods may have no names yet. Only for a minute, so that a DNS which mishandles the peek delays us no longer.
    if (!environment_variable("KUBERNETES_SERVICE_HOST").empty()) peek_until_ = Clock::now() + std::chrono::minutes(1);
    for (Waiter waiter;;) {
      if (const std::string obstacle = take_a_step(); obstacle.empty()) {
        waiter.progress();
      } else {
        waiter.wait(obstacle);
      }
    }
  }

 private:
  // Returns what stands in the way, or an empty text. A full disk or a busy port is waited out like anything else.
  std::string take_a_step() {
    try {
      if (!lock_) {
        lock_.emplace(pod_.volume());
        std::filesystem::remove_all(pod_.volume().scratch_dir());
      }
      Facts facts = pod_.local_facts();
      show_beacon(facts);
      const Step step = look_and_decide(facts);
      // A refused connection would count as sure absence for a member that founds without a wanted size.
      if (!facts.disk.blank() && (step.action == Action::wait || step.action == Action::recover))
        hold_peer_port(unavailable_reply());
      if (step.action == Action::wait) return step.reason;
      if (!std::exchange(described_, true)) spdlog::info(describe(facts));
      return act(facts, step);
    } catch (const BadInput&) {
      throw;
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  // It takes a run of etcd, so a plain restart goes without.
  void preflight() {
    if (!version_) version_ = check_etcd(pod_, etcd_);
  }

  void show_beacon(const Facts& facts) {
    if (!facts.disk.blank()) {
      if (responder_) responder_->set_reply(unavailable_reply());
      return;
    }
    Beacon shown{.name = facts.self.name, .nonce = facts.nonce};
    if (facts.disk.ticket && facts.disk.ticket->founding()) shown.ticket = facts.disk.ticket;
    hold_peer_port(encode_beacon(shown));
  }

  void hold_peer_port(std::string reply) {
    if (responder_) return responder_->set_reply(std::move(reply));

    const TlsSettings& tls = pod_.settings().tls;
    TlsIdentity identity;
    if (tls.enabled)
      identity = tls.peer_cert.empty() ? load_identity(tls.cert, tls.key) : load_identity(tls.peer_cert, tls.peer_key);
    responder_.emplace(pod_.command_line().listen_address(), pod_.identity().server_port, identity, std::move(reply));
  }

  Step look_and_decide(Facts& facts) {
    facts.version = version_.value_or(Version{});
    if (facts.disk.blank()) {
      pod_.learn_size(facts);
      pod_.observe(facts, {.enough = heard_enough, .peek_first = Clock::now() < peek_until_});
    } else if (facts.disk.request != Request::none) {
      pod_.observe(facts, {});
    } else {
      pod_.observe(facts, {.depth = Depth::lists, .deadline = Duration(900), .enough = heard_enough});
    }
    return decide(facts);
  }

  std::string act(const Facts& facts, const Step& step) {
    switch (step.action) {
      case Action::set_aside:
        preflight();
        spdlog::warn("{}, in {}: {}", describe(step), pod_.volume().set_aside().string(), step.reason);
        return {};
      case Action::drop_request:
        pod_.volume().drop_request();
        spdlog::warn("{}: {}", describe(step), step.reason);
        return {};
      case Action::recover:
        spdlog::warn("{}: {}", describe(step), step.reason);
        stage_recovery(pod_, etcd_);
        return {};
      case Action::install_staged:
        pod_.volume().install_staged();
        spdlog::info("{}: it is cluster {}", describe(step), hex(pod_.volume().read().cluster_id));
        return {};
      case Action::offer_ticket:
      case Action::adopt_ticket:
        take_ticket(facts, step);
        return {};
      case Action::found:
        if (!restorer_.restore()) exec_etcd(facts, step);
        return {};
      case Action::restart:
      case Action::start_founder:
      case Action::start_joiner:
        exec_etcd(facts, step);
        return {};
      case Action::add_learner:
      case Action::add_voter:
      case Action::remove:
      case Action::promote:
      case Action::update_url:
      case Action::hand_over:
        return pod_.call(step);
      case Action::wait:
      case Action::done:
      case Action::refuse:
        break;
    }
    return step.reason;
  }

  void take_ticket(const Facts& facts, const Step& step) {
    Ticket ticket = step.ticket;
    if (step.action == Action::offer_ticket) ticket.token = pod_.settings().token + "-" + random_word();
    pod_.volume().store_ticket(with_founding_ids(ticket));
    spdlog::log(facts.sizing == Sizing::unset ? spdlog::level::warn : spdlog::level::info, "{}: {}", describe(step),
                step.reason);
  }

  // Returns only if a request has come in meanwhile.
  void exec_etcd(const Facts& facts, const Step& step) {
    responder_.reset();  // from here on the disk is no longer sure to be blank
    if (facts.disk.content == Content::leftovers) {
      spdlog::info("set the leftovers of an earlier start aside, in {}", pod_.volume().set_aside().string());
    }
    if (facts.disk.has_data()) pod_.volume().spend_ticket();
    lock_->mark_as_etcd();
    if (pod_.volume().read().request != facts.disk.request) return lock_->unmark();

    const Program etcd = pod_.command_line().program(etcd_, step);
    if (const std::string warning = upgrade_warning(facts, step); !warning.empty()) spdlog::warn(warning);
    spdlog::info("{}: {}", describe(step), step.reason);
    spdlog::info(quoted_command(etcd.arguments));
    if (step.needs_promote) spawn_orphan(promote_);
    try {
      exec(etcd);
    } catch (const std::runtime_error& error) {
      pod_.settings().reject("etcd.binary", error.what());
    }
  }

  Pod pod_;
  Path etcd_;
  Program promote_;
  Restorer restorer_{pod_, etcd_};
  std::optional<Version> version_;
  std::optional<VolumeLock> lock_;
  std::optional<Responder> responder_;
  Clock::time_point peek_until_;
  bool described_ = false;
};

ExitStatus run(const Invocation& invocation) {
  for (const std::string& file : invocation.all("globals")) {
    if (std::filesystem::is_fifo(file) && !invocation.has("dry-run")) {
      throw BadInput(file + ": expected a file, not a pipe, since `promote` reads it again");
    }
  }
  Start start(invocation);
  if (!invocation.has("dry-run")) start.become_etcd();
  start.print_next_step();
  return exit_done;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Restart, join or found the cluster, and become etcd (the default)",
          .flags = {{"dry-run", "", "Look once, print the next step, and change nothing"}},
          .main = run};
}

}  // namespace entrypoint
