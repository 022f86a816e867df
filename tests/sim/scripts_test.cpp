// Runs scripts.txt on the model of etcd, with no kubelet and no job.

#include <catch2/catch.hpp>
#include <fstream>
#include <numeric>
#include <sstream>

#include "sim/beginning.h"
#include "sim/boot.h"
#include "sim/calls.h"
#include "sim/events.h"
#include "sim/kubelet.h"
#include "sim/raft.h"

namespace sim {
namespace {

class Script {
 public:
  explicit Script(Version version) {
    world_.image = version;
    world_.setting.sizing = Setting::Sizing::members;
    world_.has_kubelet = false;
    world_.disturbed = never / 2;  // a script may cost the quorum
  }

  std::string run(const std::string& verb, int subject, int via) {
    std::string answer = carry_out(verb, world_.pods[subject], world_.pods[via], subject);
    settle();
    return answer;
  }

 private:
  void settle() {
    const Time until = world_.now + 10 * second;
    while (next_event(world_, until)) continue;
    world_.now = until;
  }

  std::string carry_out(const std::string& verb, Pod& pod, Pod& via, int number) {
    static const std::map<std::string, Change> calls{{"add-learner", Change::add_learner},
                                                     {"add-voter", Change::add_voter},
                                                     {"remove", Change::remove},
                                                     {"promote", Change::promote},
                                                     {"move-leader", Change::hand_over}};
    if (calls.contains(verb)) return call(calls.at(verb), pod, via);
    if (verb == "list") return list(pod);
    if (verb == "leader") return !pod.etcd.published ? "no answer" : pod.etcd.leader != 0 ? "yes" : "no";
    if (verb == "tombstone") return via.etcd.view->has_removed(ids_[pod.ordinal]) ? "yes" : "no";
    if (verb == "runs") return pod.etcd.up() ? "yes" : "no";
    if (verb == "found") {
      found(number);
    } else if (verb == "join") {
      join(pod, via);
    } else if (verb == "write") {
      commit(world_, *pod.etcd.cluster, pod.etcd.cluster->roster());
    } else if (verb == "kill") {
      stop_container(world_, pod);
    } else if (verb == "start") {
      exec_etcd(world_, pod, entrypoint::Restart{});
    } else {
      REQUIRE(verb == "wipe");
      pod.volume = {};
    }
    return {};
  }

  void found(int size) {
    std::vector<int> members(size);
    std::iota(members.begin(), members.end(), 0);
    start_cluster(world_, members, 0);
    for (const int ordinal : members) ids_[ordinal] = world_.pods[ordinal].etcd.id;
  }

  void join(Pod& pod, const Pod& via) {
    if (!pod.exists()) create_pod(world_, pod);
    entrypoint::StartJoiner start{ids_[pod.ordinal], via.etcd.view->entries()};
    if (via.etcd.view->at(pod.ordinal) == nullptr) start.members.push_back({.peer_urls = {pod.member().peer_url}});
    exec_etcd(world_, pod, start);
  }

  std::string call(Change change, const Pod& pod, const Pod& via) {
    Process caller;
    Time timer = never;
    caller.answer.failure = no_answer;
    world_.calls.push_back(
        {change, ids_[pod.ordinal], pod.ordinal, via.address, &caller, &timer, world_.now, world_.now});
    if (change == Change::add_learner || change == Change::add_voter) world_.calls.back().member = 0;
    settle();
    REQUIRE(world_.calls.empty());
    if (caller.answer.failure != nullptr) return caller.answer.failure;
    ids_[pod.ordinal] = caller.answer.member;
    return "ok";
  }

  static std::string list(const Pod& pod) {
    std::string text;
    for (Host host = 0; host < most_members; ++host) {
      const Line* line = pod.etcd.view->at(host);
      if (line != nullptr)
        text +=
            fmt::format("{}{}{}{}", text.empty() ? "" : " ", host, line->learner ? "L" : "", line->started ? "" : "U");
    }
    return text;
  }

  Tally tally_;
  World world_{1, tally_, nullptr};
  std::array<Id, most_members> ids_{};
};

TEST_CASE("the model of etcd gives the answers of scripts.txt") {
  const auto [line, version] =
      GENERATE(table<std::string, Version>({{"3.3", etcd_3_3}, {"3.4", etcd_3_4}, {"latest", etcd_3_5}}));
  std::ifstream file("tests/sim/scripts.txt");
  std::unique_ptr<Script> script;
  std::string title;
  int answers = 0;
  for (std::string text; std::getline(file, text);) {
    if (text.starts_with('=')) {
      title = text;
      script = text.find(line, text.find('[')) == std::string::npos ? nullptr : std::make_unique<Script>(version);
    } else if (script && !text.empty()) {
      const std::size_t arrow = text.find(" -> ");
      std::string verb, word;
      int subject = 0, via = 0;
      std::istringstream(text.substr(0, arrow)) >> verb >> subject >> word >> via;
      CAPTURE(line, title, text);
      CHECK(script->run(verb, subject, via) == (arrow == std::string::npos ? "" : text.substr(arrow + 4)));
      answers += arrow == std::string::npos ? 0 : 1;
    }
  }
  CHECK(answers > 20);
}

}  // namespace
}  // namespace sim
