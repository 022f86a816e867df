#include "jobs/survey.h"

#include "core/ownership.h"
#include "core/recovery.h"

namespace entrypoint {
namespace {

// Where the member has several, the one on the host that answered.
std::string client_url_of(const MemberEntry& entry, const std::string& peer_url) {
  const auto near = std::ranges::find(entry.client_urls, host_of(peer_url), host_of);
  return near == entry.client_urls.end() ? entry.client_urls.front() : *near;
}

// Peers are known by their index, since the list grows while answers come in.
class Survey {
 public:
  Survey(Facts& facts, Network& network, const Scope& scope)
      : facts_(facts),
        peers_(facts.peers),
        network_(network),
        scope_(scope),
        questions_(network.begin_questions(scope.deadline)) {}

  void run() {
    peers_.clear();
    peers_.reserve(2 * facts_.wanted.size() + 2);
    facts_.depth = scope_.depth;
    if (!is_visitor()) ask({.url = facts_.self.peer_url, .name = facts_.self.name});
    for (const Member& member : facts_.wanted) ask_wanted(member);
    for (const std::string& url : facts_.endpoints) ask_client_port({.source = Source::endpoint, .url = url});
    ask_those_on_disk();
    if (!facts_.service.empty() && scope_.asks_service) ask_service();
    if (!facts_.service.empty() && !is_visitor() && facts_.disk.blank()) ask_for_own_name();
    questions_->run([&] { return scope_.enough && scope_.enough(facts_); }, scope_.grace);
  }

 private:
  bool is_visitor() const { return facts_.self.name.empty(); }
  bool is_new(const std::string& url) const {
    return std::ranges::find(peers_, url, &Peer::url) == peers_.end() && peers_.size() < peer_limit;
  }

  std::size_t add(Peer peer) {
    peers_.push_back(std::move(peer));
    conclude(peers_.back());
    return peers_.size() - 1;
  }

  template <typename Answer>
  Peer& note(std::size_t index, Answer Heard::*field, std::type_identity_t<Answer> answer) {
    peers_[index].heard.*field = std::move(answer);
    conclude(peers_[index]);
    return peers_[index];
  }

  // Tells `then` whether to ask for this pod's address now.
  void check_published(const std::string& name, const std::function<void(bool)>& then) {
    if (!scope_.peek_first || facts_.service.empty()) return then(true);
    questions_->look_up(name, true, [then](const Lookup& lookup, const Problem&) { then(!lookup.no_such_name); });
  }

  void ask_wanted(const Member& member) {
    if (!is_new(member.peer_url)) return;
    check_published(member.name, [this, index = add({.url = member.peer_url, .name = member.name})](bool published) {
      published ? ask_peer_port(index)
                : void(note(index, &Heard::problem, {Cause::unresolved, "the name does not resolve"}));
    });
  }

  // The members that our data lists may run under addresses that the settings do not have.
  void ask_those_on_disk() {
    const Disk& disk = facts_.disk;
    for (const std::string& url : disk.survivors) ask({.source = Source::list, .url = url});
    if (disk.database && (disk.request == Request::recover || is_out_of_place(facts_)))
      ask_listed(disk.database->members);
  }

  void ask_for_own_name() {
    facts_.name_published = facts_.name_taken = false;
    const auto take = [this](const Lookup& lookup, const Problem&) {
      const std::vector<std::string> ours = network_.own_addresses();
      for (const std::string& address : lookup.addresses) {
        const bool is_ours = std::ranges::count(ours, address) > 0;
        facts_.name_published = facts_.name_published || is_ours;
        if (!is_ours) ask_namesake(make_url(facts_.tls, address, facts_.server_port));
      }
      facts_.name_taken = !facts_.name_published && !lookup.addresses.empty();
    };
    check_published(facts_.self.name, [=, this](bool published) {
      if (published) questions_->look_up(facts_.self.name, false, take);
    });
  }

  void ask_namesake(const std::string& url) {
    const auto known = std::ranges::find(peers_, url, &Peer::url);
    if (known == peers_.end()) return ask({.source = Source::namesake, .url = url});
    if (known->source == Source::service) known->source = Source::namesake;
  }

  // The name stands in for its addresses until they are known, so that a silent DNS is a silent peer.
  void ask_service() {
    const std::size_t index =
        add({Source::service, facts_.service, {}, 0, {.problem = {Cause::no_answer, "DNS does not answer"}}});
    questions_->look_up(facts_.service, false, [this, index](const Lookup& lookup, const Problem&) {
      if (lookup.no_such_name) note(index, &Heard::problem, {Cause::unresolved, "the name does not resolve"});
      for (const std::string& address : lookup.addresses) {
        Peer peer{.source = Source::service, .url = make_url(facts_.tls, address, facts_.server_port)};
        if (peers_[index].url != facts_.service) {
          ask(std::move(peer));
        } else {
          peers_[index] = std::move(peer);
          ask_peer_port(index);
        }
      }
    });
  }

  void ask(Peer peer) {
    if (is_new(peer.url)) ask_peer_port(add(std::move(peer)));
  }

  void ask_listed(const MemberEntries& members) {
    std::vector<std::string> urls;  // first, since asking moves the peers
    for (const MemberEntry& entry : members) {
      std::ranges::copy_if(entry.peer_urls, std::back_inserter(urls), [&](const auto& url) { return is_new(url); });
    }
    for (std::string& url : urls) ask({.source = Source::list, .url = std::move(url)});
  }

  void ask_peer_port(std::size_t index) {
    questions_->ask_peer_port(peers_[index].url, [this, index](std::pair<MemberList, Beacon> answer, Problem problem) {
      Heard& heard = peers_[index].heard;
      std::tie(heard.list, heard.beacon) = std::move(answer);
      const Peer& peer = note(index, &Heard::problem, std::move(problem));
      // An outside cluster names no member of ours before we have joined it.
      const auto is_its_endpoint = [&](const Peer& one) {
        return one.source == Source::endpoint && one.cluster_id == peer.cluster_id;
      };
      if (peer.presence == Presence::etcd &&
          (concerns_us(facts_, peer) || std::ranges::any_of(peers_, is_its_endpoint)))
        ask_etcd(index);
    });
  }

  void ask_etcd(std::size_t index) {
    const Peer& peer = peers_[index];
    const Disk& disk = facts_.disk;
    if (peer.cluster_id == disk.cluster_id && entry_with_id(peer.members(), disk.member_id) == nullptr) {
      questions_->ask_for_tombstone(
          peer.url, disk.cluster_id, disk.member_id,
          [this, index](bool removed, const Problem&) { note(index, &Heard::tombstone, removed); });
    }
    if (peer.cluster_id != disk.cluster_id || scope_.depth == Depth::leaders) {
      questions_->ask_for_versions(peer.url, false, [this, index](Versions versions, const Problem&) {
        const Peer& asked = note(index, &Heard::versions, versions);
        const MemberEntry* entry = asked.own_entry();
        if (!versions.server.known() || (entry == nullptr ? !asked.is_bare_address() : !entry->started())) return;
        ask_for_status(index, entry == nullptr ? make_url(facts_.tls, host_of(asked.url), facts_.client_port)
                                               : client_url_of(*entry, asked.url));
      });
    } else if (scope_.depth == Depth::own_health && peer.name == facts_.self.name) {
      peers_[index].heard.anonymously = true;
      ask_for_health(index, facts_.self.client_url);
    }
    ask_listed(peer.members());
  }

  void ask_client_port(Peer peer, bool is_learner = false) {
    const std::size_t index = add(std::move(peer));
    questions_->ask_for_versions(peers_[index].url, true, [=, this](Versions versions, Problem problem) {
      peers_[index].heard.problem = std::move(problem);
      const Contact contact{note(index, &Heard::versions, versions).url, versions.server};
      if (!versions.server.known()) return;
      if (is_learner) return ask_for_status(index, contact.client_url);  // it refuses to list
      questions_->ask_for_members(
          contact, [=, this](MemberList list, Problem why) { take_list(index, std::move(list), std::move(why)); });
    });
  }

  void take_list(std::size_t index, MemberList list, Problem problem) {
    const Id expected = note(index, &Heard::problem, std::move(problem)).expected_cluster;
    if (list.cluster_id == 0 || (expected != 0 && list.cluster_id != expected))
      return;  // its URL leads to somebody else
    note(index, &Heard::list, list);
    if (list.cluster_id != facts_.disk.cluster_id || scope_.depth == Depth::leaders)
      ask_for_status(index, peers_[index].url);
    ask_listed(list.members);
    // A visitor's firewall may drop what goes to the peer ports.
    for (const MemberEntry& entry : is_visitor() ? list.members : MemberEntries()) {
      for (const std::string& url : entry.client_urls) {
        if (is_new(url)) ask_client_port({Source::list, url, {}, list.cluster_id}, entry.learner);
      }
    }
  }

  // A bare address of the Service has no name to verify, so it gets neither our login nor our calls.
  void ask_for_status(std::size_t index, const std::string& url) {
    Peer& peer = peers_[index];
    peer.heard.client_url = url;
    peer.heard.anonymously = scope_.depth != Depth::leaders || (peer.is_bare_address() && peer.own_entry() == nullptr);
    questions_->ask_for_status({url, peer.version()}, peer.heard.anonymously,
                               [this, index](Status status, Problem problem) {
                                 if (problem.is_refusal())
                                   ask_for_health(index, peers_[index].heard.client_url);  // which needs no login
                                 peers_[index].heard.status = std::move(status);
                                 note(index, &Heard::status_problem, std::move(problem));
                               });
  }

  void ask_for_health(std::size_t index, const std::string& url) {
    questions_->ask_for_health(url, peers_[index].heard.anonymously, [this, index](bool /*healthy*/, Problem problem) {
      note(index, &Heard::health, std::move(problem));
    });
  }

  Facts& facts_;
  std::vector<Peer>& peers_;
  Network& network_;
  const Scope& scope_;
  std::unique_ptr<Questions> questions_;
};

}  // namespace

void survey_peers(Facts& facts, Network& network, const Scope& scope) { Survey(facts, network, scope).run(); }

void ask_for_log_lengths(Facts& facts, Network& network) {
  const auto questions = network.begin_questions(survey_deadline);
  for (Peer& peer : facts.peers) {
    const MemberEntry* entry = entry_with_id(peer.members(), peer.member_id);
    if (peer.status.index != 0 || !runs_our_data(facts, peer) || entry == nullptr || !entry->started()) continue;
    const std::string url =
        facts.metrics_port == 0 ? entry->client_urls.front() : make_url(false, host_of(peer.url), facts.metrics_port);
    questions->ask_for_log_length(url, [&peer](std::uint64_t length, const Problem&) {
      peer.heard.log_length = length;
      conclude(peer);
    });
  }
  questions->run({}, {});
}

}  // namespace entrypoint
