#include "core/ownership.h"
#include "core/recovery.h"
#include "jobs/observer.h"

namespace entrypoint {
namespace {

const Problem no_such_name{Cause::unresolved, "the name does not resolve"};

class Survey {
 public:
  Survey(Facts& facts, Network& network, const Scope& scope) : facts_(facts), network_(network), scope_(scope) {}

  void run() {
    facts_.peers.clear();
    facts_.depth = scope_.depth;
    if (!is_visitor()) ask({.url = facts_.self.peer_url, .name = facts_.self.name});
    for (const Member& member : facts_.wanted) ask_wanted(member);
    for (const std::string& url : facts_.endpoints) ask_client_port(add({.source = Source::endpoint, .url = url}));
    // The members that our data lists may run under addresses that the settings do not have.
    const Disk& disk = facts_.disk;
    for (const std::string& url : disk.survivors) ask({.source = Source::list, .url = url});
    if (disk.database && (disk.request == Request::recover || is_out_of_place(facts_))) ask_all(disk.database->members);
    if (!facts_.service.empty() && scope_.asks_service) ask_service();
    if (!facts_.service.empty() && !is_visitor() && disk.blank()) ask_for_own_name();
    questions_->run([&] { return scope_.enough && scope_.enough(facts_); }, scope_.grace);
  }

 private:
  using Next = void (Survey::*)(Peer&);

  bool is_visitor() const { return facts_.self.name.empty(); }
  bool is_new(const Text& url) const {
    return !first_with(facts_.peers, url, &Peer::url) && facts_.peers.size() < peer_limit;
  }
  Peer& add(Peer peer) { return facts_.peers.emplace_back(std::move(peer)); }

  // What to do once this peer has been heard.
  Questions::Then then(Peer& peer, Next next = nullptr) {
    return [this, &peer, next] {
      conclude(peer);
      if (next != nullptr) (this->*next)(peer);
    };
  }

  // Tells `then` whether to ask for this pod's address now.
  void check_published(const std::string& name, const std::function<void(bool)>& then) {
    if (!scope_.peek_first || facts_.service.empty()) return then(true);
    questions_->look_up(name, true, [then](const Lookup& lookup) { then(!lookup.no_such_name); });
  }

  void ask_wanted(const Member& member) {
    if (!is_new(member.peer_url)) return;
    check_published(member.name, [this, &peer = add({.url = member.peer_url, .name = member.name})](bool published) {
      if (published) return ask_peer_port(peer);
      peer.heard.problem = no_such_name;
      conclude(peer);
    });
  }

  void ask_for_own_name() {
    facts_.name_published = facts_.name_taken = false;
    check_published(facts_.self.name, [this](bool published) {
      if (published) questions_->look_up(facts_.self.name, false, [this](auto& lookup) { take_own_name(lookup); });
    });
  }

  void take_own_name(const Lookup& lookup) {
    const Texts ours = network_.own_addresses();
    for (const std::string& address : lookup.addresses) {
      const std::string url = make_url(facts_.tls, address, facts_.server_port);
      if (first_with(ours, address)) {
        facts_.name_published = true;
      } else if (Peer* known = first_with(facts_.peers, url, &Peer::url); known && known->source == Source::service) {
        known->source = Source::namesake;
      } else {
        ask({.source = Source::namesake, .url = url});
      }
    }
    facts_.name_taken = !facts_.name_published && !lookup.addresses.empty();
  }

  // The name stands in for its addresses until they are known, so that a silent DNS is a silent peer.
  void ask_service() {
    Peer& service = add({Source::service, facts_.service, {}, 0, {{Cause::no_answer, "DNS does not answer"}}});
    conclude(service);
    questions_->look_up(facts_.service, false, [this, &service](const Lookup& lookup) {
      if (lookup.no_such_name) service.heard.problem = no_such_name;
      conclude(service);
      for (const std::string& address : lookup.addresses) {
        Peer peer{.source = Source::service, .url = make_url(facts_.tls, address, facts_.server_port)};
        service.url == facts_.service ? ask_peer_port(service = std::move(peer)) : ask(std::move(peer));
      }
    });
  }

  void ask(Peer peer) {
    if (is_new(peer.url)) ask_peer_port(add(std::move(peer)));
  }

  void ask_all(const MemberEntries& members) {
    for (const MemberEntry& entry : members)
      for (const std::string& url : entry.peer_urls) ask({.source = Source::list, .url = url});
  }

  void ask_peer_port(Peer& peer) { questions_->ask_peer_port(peer.url, peer.heard, then(peer, &Survey::ask_etcd)); }

  void ask_etcd(Peer& peer) {
    // An outside cluster names no member of ours before we have joined it.
    const auto vouches = [&](auto& one) { return one.source == Source::endpoint && one.cluster_id == peer.cluster_id; };
    if (peer.presence != Presence::etcd || (!concerns_us(facts_, peer) && none_of(facts_.peers, vouches))) return;
    const Disk& disk = facts_.disk;
    if (peer.cluster_id == disk.cluster_id && entry_with_id(peer.members(), disk.member_id) == nullptr)
      questions_->ask_for_tombstone(peer.url, disk.cluster_id, disk.member_id, peer.heard, then(peer));
    if (peer.cluster_id != disk.cluster_id || scope_.depth == Depth::leaders) {
      questions_->ask_for_versions(peer.url, false, peer.heard, then(peer, &Survey::find_client_port));
    } else if (scope_.depth == Depth::own_health && peer.name == facts_.self.name) {
      peer.heard.client_url = facts_.self.client_url;
      peer.heard.anonymously = true;
      questions_->ask_for_health(peer.heard, then(peer));
    }
    ask_all(peer.members());
  }

  // Of several client URLs, the one on the host that has answered.
  void find_client_port(Peer& peer) {
    const MemberEntry* entry = peer.own_entry();
    if (!peer.version().known() || (entry == nullptr ? !peer.is_bare_address() : !entry->started())) return;
    if (entry == nullptr) return ask_for_status(peer, make_url(facts_.tls, host_of(peer.url), facts_.client_port));
    const std::string* near = first_with(entry->client_urls, host_of(peer.url), host_of);
    ask_for_status(peer, near == nullptr ? entry->client_urls.front() : *near);
  }

  void ask_client_port(Peer& peer, bool is_learner = false) {
    questions_->ask_for_versions(peer.url, true, peer.heard, [this, &peer, is_learner] {
      conclude(peer);
      if (!peer.version().known()) return;
      if (is_learner) return ask_for_status(peer, peer.url);  // it refuses to list
      questions_->ask_for_members(peer.url, peer.heard, then(peer, &Survey::follow_list));
    });
  }

  void follow_list(Peer& peer) {
    if (peer.presence != Presence::etcd) return;
    if (peer.cluster_id != facts_.disk.cluster_id || scope_.depth == Depth::leaders) ask_for_status(peer, peer.url);
    ask_all(peer.members());
    // A visitor's firewall may drop what goes to the peer ports.
    for (const MemberEntry& entry : peer.members())
      for (const std::string& url : entry.client_urls)
        if (is_visitor() && is_new(url)) ask_client_port(add({Source::list, url, {}, peer.cluster_id}), entry.learner);
  }

  // A bare address of the Service has no name to verify, so it gets neither our login nor our calls.
  void ask_for_status(Peer& peer, const std::string& url) {
    peer.heard.client_url = url;
    peer.heard.anonymously = scope_.depth != Depth::leaders || (peer.is_bare_address() && peer.own_entry() == nullptr);
    questions_->ask_for_status(peer.heard, then(peer, &Survey::ask_for_health_instead));
  }

  void ask_for_health_instead(Peer& peer) {
    if (peer.heard.status_problem.is_refusal()) questions_->ask_for_health(peer.heard, then(peer));  // needs no login
  }

  Facts& facts_;
  Network& network_;
  const Scope& scope_;
  std::unique_ptr<Questions> questions_ = network_.begin_questions(scope_.deadline);
};

}  // namespace

void survey_peers(Facts& facts, Network& network, const Scope& scope) { Survey(facts, network, scope).run(); }

void ask_for_log_lengths(Facts& facts, Network& network) {
  const auto questions = network.begin_questions(survey_deadline);
  for (Peer& peer : facts.peers) {
    const MemberEntry* entry = entry_with_id(peer.members(), peer.member_id);
    if (peer.status.index != 0 || !runs_our_data(facts, peer) || entry == nullptr) continue;
    if (!facts.metrics_port && !entry->started()) continue;
    const std::string_view host = host_of(peer.url);
    const bool is_address = host.find_first_not_of("0123456789.") == Text::npos || peer.url.find('[') != Text::npos;
    peer.heard.may_be_anothers = is_address && peer.name.empty() && !facts.service.empty();
    const Text url = facts.metrics_port ? make_url(false, host, facts.metrics_port) : entry->client_urls[0];
    questions->ask_for_metrics(url, peer.heard, [&peer] { conclude(peer); });
  }
  questions->run({}, {});
}

// The client port is known to be open to us, but --listen-client-http-urls takes the metrics away from it.
void ask_for_metrics(Facts& facts, Network& network) {
  const auto questions = network.begin_questions(survey_deadline);
  const auto clusters = find_clusters(facts);
  for (Peer& peer : facts.peers) {
    const Cluster* cluster = cluster_with_id(clusters, peer.cluster_id);
    if (cluster == nullptr || peer.status.term == 0) continue;
    if (&peer != cluster->status_of(peer.member_id) && &peer != cluster->best_informed) continue;
    questions->ask_for_metrics(peer.heard.client_url, peer.heard, [&] {
      if (peer.heard.metrics.log_length != 0 || facts.metrics_port == 0) return;
      questions->ask_for_metrics(make_url(false, host_of(peer.url), facts.metrics_port), peer.heard, [] {});
    });
  }
  questions->run({}, {});
}

}  // namespace entrypoint
