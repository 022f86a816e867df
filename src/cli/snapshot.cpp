// `snapshot`: streams a healthy member's database into a store, and prunes the store.

#include "etcd/snapshot.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/command.h"
#include "core/cluster.h"
#include "core/describe.h"
#include "etcd/json.h"
#include "os/errors.h"
#include "os/text.h"
#include "store/catalog.h"

namespace entrypoint {
namespace {

// One line on a terminal, which is wiped at the end.
class Progress {
 public:
  ~Progress() { draw(""); }

  void add(std::size_t size, std::uint64_t remaining) {
    done_ += size;
    if (Clock::now() < next_) return;
    next_ = Clock::now() + Duration(100);
    const std::uint64_t total = std::max<std::uint64_t>({done_ + remaining, done_, 1});
    draw(fmt::format("{:3}% of {}", 100 * done_ / total, size_text(total)));
  }
  std::uint64_t bytes() const { return done_; }

 private:
  static void draw(const std::string& line) {
    if (::isatty(STDERR_FILENO) == 1) std::fprintf(stderr, "\r\x1b[K%s", line.c_str());
  }

  std::uint64_t done_ = 0;
  Clock::time_point next_;
};

// One contact for each member that has a leader. Followers come first, to spare the leader.
std::vector<Contact> healthy_members(const Facts& facts) {
  const auto clusters = find_clusters(facts);
  if (const auto two = two_leaders(clusters); !two.empty())
    throw std::runtime_error(two + "; choose one with --endpoint");
  std::map<std::pair<bool, std::string>, Contact> ranked;
  for (const Peer* peer : clusters.empty() ? std::vector<const Peer*>() : clusters[0].peers) {
    // The checksum would cover the damage, and such a snapshot would be restored first and rotate the good ones away.
    if (std::ranges::any_of(peer->complaints,
                            [](const auto& text) { return text.find("CORRUPT") != std::string::npos; })) {
      throw std::runtime_error("the cluster has a CORRUPT alarm, so no snapshot is taken; `status` says what mends it");
    }
    const Seat* seat = clusters[0].seat(peer->member_id);
    if (!peer->has_leader || peer->client_url.empty() || (seat != nullptr && seat->learner)) continue;
    // Any member may be behind a Service's URL.
    const bool direct = seat != nullptr && std::ranges::count(seat->client_urls, peer->client_url) > 0;
    ranked[{!direct || peer->member_id == peer->leader, peer->client_url}] = {peer->client_url, peer->version};
  }
  std::vector<Contact> contacts;
  contacts.reserve(ranked.size());
  for (const auto& [rank, contact] : ranked) contacts.push_back(contact);
  return contacts;
}

std::vector<Contact> await_healthy_members(Pod& pod, Clock::time_point deadline) {
  for (Waiter waiter;;) {
    const Facts facts = pod.look_around();
    if (auto contacts = healthy_members(facts); !contacts.empty()) return contacts;
    std::set<std::string> answers;
    for (const Peer& peer : facts.peers) answers.insert(describe(peer));
    const std::string reason = fmt::format("no member has a leader: {}", fmt::join(answers, ", "));
    if (Clock::now() >= deadline) throw std::runtime_error("gave up: " + reason);
    waiter.wait(reason);
  }
}

// A linearizable read: once it is answered, the member has every write that was acknowledged before. It also logs in.
Label catch_up(Api& api, const Contact& contact) {
  const Call read{.path = "/kv/range", .body = R"({"key":"AA==","count_only":true})", .needs_leader = true};
  const auto label = read_json(api.call(contact, read).body, [](const nlohmann::json& reply) {
    return Label{std::chrono::floor<Duration>(Time::clock::now()), number_at(reply.at("header"), "cluster_id"),
                 number_at(reply.at("header"), "revision")};
  });
  if (!label) throw std::runtime_error("the reply is garbled");
  return *label;
}

// Nothing if the member fails. Throws if the store does.
std::optional<Label> save(Api& api, const Contact& contact, Store& store, const std::vector<Label>& earlier) {
  const auto failed = [&](const std::string& problem) {
    spdlog::warn("no snapshot from {}: {}", contact.client_url, problem);
    return std::nullopt;
  };
  Label label;
  try {
    label = catch_up(api, contact);
  } catch (const std::runtime_error& error) {
    return failed(error.what());
  }
  if (!earlier.empty() && label.time <= earlier.back().time) {
    spdlog::warn("{} is ahead of this clock; the new snapshot is dated just after it", earlier.back().name());
    label.time = earlier.back().time + Duration(1);
  }
  const auto draft = store.draft(label.name());
  std::optional<Progress> progress(std::in_place);
  const std::string problem = stream_snapshot(api, contact, [&](std::string_view piece, std::uint64_t remaining) {
    draft->append(piece);
    progress->add(piece.size(), remaining);
  });
  if (problem.empty()) draft->publish();
  const std::uint64_t bytes = progress->bytes();
  progress.reset();
  if (!problem.empty()) return failed(problem);
  spdlog::info("saved {} at revision {} from {}", size_text(bytes), label.revision, contact.client_url);
  return label;
}

void prune(Store& store, const std::vector<Label>& earlier, const Label& saved, std::size_t keep) {
  for (const Label& label : to_prune(earlier, saved, keep)) {
    store.remove(label.name());
    spdlog::info("pruned {}", label.name());
  }
  const auto others =
      std::ranges::count_if(earlier, [&](const Label& old) { return old.cluster_id != saved.cluster_id; });
  if (others > 0) spdlog::info("snapshots of other cluster IDs are never pruned, and this store has {}", others);
}

ExitStatus snapshot(const Invocation& invocation) {
  const auto deadline = Clock::now() + std::chrono::seconds(invocation.number("timeout", 25, 0, 86400));
  const std::size_t keep = invocation.number("keep", 0, 1, 1'000'000);
  const std::string& location = invocation.operand;
  if (const std::string problem = location_problem(location); !problem.empty()) throw BadInput("STORE: " + problem);
  if (!is_s3(location) && open_directory(location)->as_file()) throw BadInput(location + ": expected a directory");
  Pod pod = invocation.pod_or_visitor();
  const auto store = open_store(location);

  const std::vector<Contact> contacts = await_healthy_members(pod, deadline);
  if (!is_s3(location)) make_directories(location);
  const std::vector<Label> earlier = labels_of(store->list());
  for (const Contact& contact : contacts) {
    const auto saved = save(pod.api(), contact, *store, earlier);
    if (!saved) continue;
    fmt::print("{}\n", location_of(location, saved->name()));
    if (!earlier.empty() && earlier.back().revision > saved->revision) {
      spdlog::warn("this cluster is behind {}; if it has lost its data, restore that file by its name",
                   location_of(location, earlier.back().name()));
    }
    if (keep > 0) prune(*store, earlier, *saved, keep);
    return exit_done;
  }
  throw std::runtime_error("no member gave a sound snapshot, so the store is as it was");
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .operand = "STORE",
          .summary = "Save a verified snapshot to a directory or to s3://bucket/prefix, and print where it is",
          .flags = {{"keep", "N", "Then delete all but this cluster's newest N (default: delete none)"},
                    {"timeout", "SECONDS", "How long to look for a healthy member (default: 25)"}},
          .main = snapshot};
}

}  // namespace entrypoint
