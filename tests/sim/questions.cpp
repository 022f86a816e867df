// What the model answers to a survey's questions. In a slow survey answers come at different times, or never.

#include "sim/network.h"
#include "sim/raft.h"
#include "sim/seam.h"

namespace sim {
namespace {

using entrypoint::Beacon;
using entrypoint::Cause;
using entrypoint::Contact;
using entrypoint::Lookup;
using entrypoint::MemberList;
using entrypoint::Problem;

constexpr int not_asked = -2;
constexpr Id strangers_cluster = 1;

class SimulatedQuestions final : public entrypoint::Questions {
 public:
  SimulatedQuestions(Seam& seam, Time deadline)
      : seam_(seam),
        world_(seam.world),
        pod_(seam.pod),
        survey_(seam.process.survey),
        deadline_(world_.now + deadline) {
    addresses_.fill(not_asked);
    out_.reserve(32);
  }

  void look_up(const std::string& name, bool /*only_whether*/, Then<Lookup> then) override {
    const Host host = name == service_name ? nowhere : host_in(name);
    send([this, host, then = std::move(then)] {
      if (world_.dns_down_until > world_.now) return false;
      Lookup lookup;
      for (int ordinal = std::max(host, 0); ordinal < (host == nowhere ? most_members : host + 1); ++ordinal) {
        if (const int address = sim::look_up(world_, ordinal); address != nowhere)
          lookup.addresses.push_back(member_at(host_at(address)).name);
      }
      lookup.no_such_name = lookup.addresses.empty();
      then(std::move(lookup), {});
      return true;
    });
  }

  void ask_peer_port(const std::string& url, Then<std::pair<MemberList, Beacon>> then) override {
    ask(url, std::move(then),
        [this, index = record(url)](Pod* peer, Stranger stranger, auto& answer, Problem& problem) {
          Survey::Question& question = survey_.questions[index];
          if (peer == nullptr) {
            if (stranger == Stranger::beacon) answer.second = {.name = "e0.other", .nonce = "n0"};
            if (stranger == Stranger::etcd) answer.first = strangers_list(question.host);
          } else if (peer->etcd.up()) {
            answer.first = list_of(*peer, question);
          } else if (!peer->beacon) {
            problem = {Cause::refused, "refused"};
          } else if (peer->beacon->data && peer->sends_bare_503 && peer->volume.disk.content == Content::unreadable) {
            problem = {Cause::bare_503, "503"};
          } else {
            answer.second = *peer->beacon;
            question.waiting = peer;
            question.held = peer->beacon->data ? peer->beacon->data->cluster_id : 0;
          }
          return true;
        });
  }

  void ask_for_tombstone(const std::string& url, Id cluster, Id member, Then<bool> then) override {
    ask_etcd(url, false, std::move(then), [=](const Pod& peer, bool& removed, Problem&) {
      removed = peer.etcd.cluster->id == cluster && peer.etcd.view->has_removed(member);
      return true;
    });
  }

  void ask_for_versions(const std::string& url, bool at_client_port, Then<entrypoint::Versions> then) override {
    if (at_client_port) begin_survey();
    ask_etcd(url, at_client_port, std::move(then), [](const Pod& peer, entrypoint::Versions& versions, Problem&) {
      versions = {peer.version, peer.etcd.cluster->version.line()};
      return true;
    });
  }

  void ask_for_members(const Contact& contact, Then<MemberList> then) override {
    ask_etcd(contact.client_url, true, std::move(then),
             [this, index = record(contact.client_url)](const Pod& peer, MemberList& list, Problem&) {
               list = list_of(peer, survey_.questions[index]);
               list.answering = peer.etcd.id;
               return true;
             });
  }

  void ask_for_status(const Contact& contact, bool anonymously, Then<entrypoint::Status> then) override {
    ask_etcd(contact.client_url, true, std::move(then),
             [=, this](const Pod& peer, entrypoint::Status& status, Problem& problem) {
               const Etcd& etcd = peer.etcd;
               if (etcd.cluster->has_auth && (anonymously || (survey_.slow && world_.random.one_in(8)))) {
                 problem = {Cause::refused_login, "authentication failed"};
                 return true;
               }
               status = {etcd.cluster->id, etcd.id,       peer.version,
                         etcd.leader,      etcd.term + 1, etcd.cluster->index_of(peer.volume.committed)};
               status.db_size = world_.setting.fragmented ? 200 << 20 : 1 << 20;
               status.db_size_in_use = 1 << 20;
               if (etcd.leader == 0) status.errors = {"no leader"};
               if (world_.alarm.first != 0) status.alarms = {world_.alarm.second};
               status.corrupt = world_.alarm.first != 0 && world_.alarm.second == "CORRUPT";
               return true;
             });
  }

  // It makes a linearizable read, which hangs while the leader that it names has no quorum.
  void ask_for_health(const std::string& url, bool /*anonymously*/, Then<bool> then) override {
    ask_etcd(url, true, std::move(then), [this](const Pod& peer, bool& healthy, Problem& problem) {
      const Pod* leader = working_leader(world_, *peer.etcd.cluster);
      healthy = peer.etcd.leader != 0;
      if (!healthy) problem = {Cause::other, "no leader"};
      return !healthy || (leader != nullptr && linked(world_, peer, *leader));
    });
  }

  // The metrics have a port of their own, unless they are asked for at the client port.
  void ask_for_log_length(const std::string& url, Then<std::uint64_t> then) override {
    ask_etcd(url, url.back() == '0' + client_port, std::move(then),
             [](const Pod& peer, std::uint64_t& length, Problem&) {
               length = peer.etcd.cluster->index_of(peer.volume.committed);
               return true;
             });
  }

  void run(const std::function<bool()>& enough, entrypoint::Duration grace) override {
    for (Time end = deadline_;;) {
      Time next = never;
      for (std::size_t index = 0; index < out_.size(); ++index) {
        if (out_[index].due <= world_.now) {
          const auto deliver = std::move(out_[index].deliver);
          out_[index].due = never;
          unanswered_ -= deliver() ? 1 : 0;
        }
        next = std::min(next, out_[index].due);
      }
      if (unanswered_ == 0 || seam_.command == probe) return;
      end = enough && enough() ? std::min(end, world_.now + grace.count()) : deadline_;
      seam_.wait_until(std::min(next, end));
      if (next > end) break;
    }
    seam_.process.had_bad_luck = seam_.process.had_bad_luck || is_slow_;
  }

 private:
  struct Out {
    Time due;
    std::function<bool()> deliver;  // false if no answer comes
  };

  void begin_survey() {
    if (std::exchange(has_begun_, true)) return;
    survey_.questions.clear();
    survey_.asked = {};
    survey_.began = seam_.process.read_at;
    survey_.slow = is_slow_;
  }

  std::size_t record(const std::string& url) {
    begin_survey();
    const Host host = host_in(url);
    if (host != nowhere) survey_.asked[host] = true;
    survey_.questions.push_back({.host = host});
    return survey_.questions.size() - 1;
  }

  void send(std::function<bool()> deliver) {
    const bool is_late = is_slow_ && seam_.command != probe && world_.random.one_in(3);
    const bool is_lost = is_slow_ && world_.random.one_in(16);
    survey_.slow = survey_.slow || is_slow_;
    out_.push_back({is_lost ? never : world_.now + (is_late ? 100 * world_.random.up_to(16) : 0), std::move(deliver)});
    ++unanswered_;
  }

  // A name is resolved once for all these questions. `answer_from` gets one of our pods, or else a stranger.
  template <typename Answer, typename From>
  void ask(const std::string& url, Then<Answer> then, From answer_from) {
    send([this, host = host_in(url), then = std::move(then), answer_from] {
      if (host != nowhere && addresses_[host] == not_asked) addresses_[host] = resolve(world_, pod_, host);
      const int address = host == nowhere ? nowhere : addresses_[host];
      Pod* peer = pod_at(world_, address);
      const Stranger stranger = address == nowhere || peer != nullptr ? Stranger::nobody : world_.strangers[address];
      Answer answer{};
      Problem problem;
      if (address == nowhere || stranger == Stranger::refuses) {
        problem = {address == nowhere ? Cause::unresolved : Cause::refused, "no connection"};
      } else if (peer == nullptr ? stranger == Stranger::nobody : !reaches(world_, pod_, *peer)) {
        return false;
      } else if (!answer_from(peer, stranger, answer, problem)) {
        return false;
      }
      then(std::move(answer), std::move(problem));
      return true;
    });
  }

  template <typename Answer, typename From>
  void ask_etcd(const std::string& url, bool at_client_port, Then<Answer> then, From answer_from) {
    ask(url, std::move(then), [=](Pod* peer, Stranger stranger, Answer& answer, Problem& problem) {
      if (peer != nullptr && peer->etcd.up())
        return (!at_client_port || peer->etcd.published) && answer_from(*peer, answer, problem);
      // A stranger's etcd leads a cluster of its own.
      if constexpr (std::is_same_v<Answer, entrypoint::Versions>) answer = {etcd_3_4, etcd_3_4.line()};
      if constexpr (std::is_same_v<Answer, entrypoint::Status>) answer = {strangers_cluster, 2, etcd_3_4, 2, 2, 9};
      if (stranger == Stranger::etcd) return true;
      answer = {};
      problem = {Cause::refused, "refused"};
      return true;
    });
  }

  static MemberList list_of(const Pod& peer, Survey::Question& question) {
    question.etcd = &peer;
    question.roster = peer.etcd.view;
    question.cluster = peer.etcd.cluster;
    return {peer.etcd.cluster->id, 0, peer.etcd.view->entries()};
  }

  // It has a name that only looks like one of ours, and is listed at its address.
  MemberList strangers_list(Host host) const {
    const entrypoint::Member& at = member_at(host_at(addresses_[host]));
    return {strangers_cluster, 0, {{2, "e0.x.svc", {at.peer_url}, {at.client_url}}}};
  }

  Seam& seam_;
  World& world_;
  Pod& pod_;
  Survey& survey_;
  Time deadline_;
  bool is_slow_ = world_.rough(3);
  bool has_begun_ = false;
  std::array<int, hosts> addresses_{};
  std::vector<Out> out_;
  int unanswered_ = 0;
};

}  // namespace

std::unique_ptr<entrypoint::Questions> questions_for(Seam& seam, Time deadline) {
  return std::make_unique<SimulatedQuestions>(seam, deadline);
}

}  // namespace sim
