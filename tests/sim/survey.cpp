#include "sim/survey.h"

#include <algorithm>

#include "core/cluster.h"
#include "core/ownership.h"
#include "sim/network.h"

namespace sim {
namespace {

using entrypoint::Peer;
using entrypoint::Presence;
using entrypoint::Source;

constexpr Host the_service = -1;  // until its addresses are known

class Survey {
 public:
  Survey(World& world, Pod& pod, Process& process)
      : world_(world), pod_(pod), facts_(process.facts), look_(process.look) {}

  void begin() {
    ask(pod_.ordinal, Source::name);
    for (Host host = 0; host < std::ssize(facts_.wanted); ++host) ask(host, Source::name);
    if (world_.setting.endpoint) add(outsider, Source::endpoint).url = member_at(outsider).client_url;
    ask_those_on_disk();
    facts_.name_published = true;
    facts_.name_taken = false;
    if (facts_.service.empty()) return;
    add(the_service, Source::service).url = facts_.service;
    if (facts_.disk.blank()) ask_for_own_name();
  }

  bool hear() {
    bool complete = true;
    for (std::size_t index = 0; index < look_.questions.size(); ++index) {
      if (look_.questions[index].list_is_out && comes_now(look_.questions[index].list_is_out)) hear_list(index);
      if (look_.questions[index].status_is_out && comes_now(look_.questions[index].status_is_out)) hear_status(index);
      complete = complete && !look_.questions[index].list_is_out && !look_.questions[index].status_is_out;
    }
    return complete;
  }

 private:
  Peer& add(Host host, Source source) {
    look_.questions.push_back({.host = host});
    Peer& peer = facts_.peers.emplace_back();
    peer.source = source;
    return peer;
  }

  void ask(Host host, Source source) {
    if (look_.asked[host]) return;
    look_.asked[host] = true;
    Peer& peer = add(host, source);
    peer.url = member_at(host).peer_url;
    if (source == Source::name) peer.name = member_at(host).name;
  }

  void ask_those_on_disk() {
    for (const std::string& url : facts_.disk.survivors) ask(host_in(url), Source::list);
    if (look_.on_disk == nullptr) return;
    if (facts_.disk.request != entrypoint::Request::recover && !is_out_of_place(facts_)) return;
    for (const Line& line : look_.on_disk->lines) ask(line.host, Source::list);
  }

  void ask_for_own_name() {
    const int address = look_up(world_, pod_.ordinal);
    facts_.name_published = address == pod_.address;
    facts_.name_taken = !facts_.name_published && address != nowhere;
    if (facts_.name_taken) ask(host_at(address), Source::namesake);
  }

  bool comes_now(bool& is_out) {
    if (look_.slow && world_.random.one_in(2)) return false;
    is_out = false;
    if (!look_.slow || !world_.random.one_in(8)) return true;
    look_.lossy = true;
    return false;
  }

  // The Service's name stands in for its addresses until they are known.
  bool resolve_service(std::size_t index) {
    if (world_.dns_down_until > world_.now) return false;
    facts_.peers[index].presence = Presence::unresolved;
    for (int ordinal = 0; ordinal < most_members; ++ordinal) {
      const int address = look_up(world_, ordinal);
      if (address == nowhere) continue;
      const Host host = host_at(address);
      if (look_.questions[index].host != the_service) {
        ask(host, Source::service);
        continue;
      }
      look_.questions[index].host = host;
      look_.asked[host] = true;
      facts_.peers[index].url = member_at(host).peer_url;
      facts_.peers[index].presence = Presence::silent;
    }
    return look_.questions[index].host != the_service;
  }

  void hear_list(std::size_t index) {
    if (look_.questions[index].host == the_service && !resolve_service(index)) return;
    Peer& peer = facts_.peers[index];
    const int address = look_.questions[index].address = resolve(world_, pod_, look_.questions[index].host);
    const Pod* pod = pod_at(world_, address);
    if (address == nowhere) {
      peer.presence = Presence::unresolved;
    } else if (pod == nullptr) {
      hear_stranger(peer, world_.strangers[address]);
    } else if (!reaches(world_, pod_, *pod)) {
      return;
    } else if (pod->etcd.up()) {
      hear_etcd(index, *pod);
    } else if (pod->beacon && pod->beacon->data && pod->sends_bare_503 &&
               pod->volume.disk.content == Content::unreadable) {
      peer.bare_503 = true;
    } else if (pod->beacon && peer.source != Source::endpoint) {
      peer.presence = pod->beacon->data ? Presence::holder : Presence::beacon;
      peer.beacon = *pod->beacon;
    } else {
      peer.presence = Presence::refused;
    }
  }

  // A stranger has a leader, and a name that only looks like ours.
  static void hear_stranger(Peer& peer, Stranger stranger) {
    if (stranger == Stranger::refuses) {
      peer.presence = Presence::refused;
    } else if (stranger == Stranger::beacon) {
      peer.presence = Presence::beacon;
      peer.beacon = {.name = "e0.other", .nonce = "n0"};
    } else if (stranger == Stranger::etcd) {
      peer.presence = Presence::etcd;
      peer.cluster_id = 1;
      peer.members = {{.id = 2, .name = "e0.x.svc", .peer_urls = {"p://e0.x.svc"}, .client_urls = {"c://e0.x.svc"}}};
      peer.has_leader = true;
      if (!peer.is_bare_address()) return;
      peer.members.front().peer_urls = {peer.url};
      peer.member_id = 2;
      peer.client_url = "c://e0.x.svc";
    }
  }

  const Line* own_line(std::size_t index) const {
    const Look::Question& question = look_.questions[index];
    if (const Line* line = question.lender->at(question.host)) return line;
    if (facts_.peers[index].source != Source::name) return nullptr;
    const auto& lines = question.lender->lines;
    const auto named = std::ranges::find_if(lines, [&](const Line& line) {
      return line.named && (line.announced_as == nowhere ? line.ordinal : line.announced_as) == question.host;
    });
    return named == lines.end() ? nullptr : &*named;
  }

  void hear_etcd(std::size_t index, const Pod& pod) {
    Peer& peer = facts_.peers[index];
    const bool endpoint = peer.source == Source::endpoint;
    if (endpoint && !pod.etcd.published) return;
    const Roster& view = *(look_.questions[index].lender = pod.etcd.view);
    look_.questions[index].cluster = pod.etcd.cluster;
    peer.presence = Presence::etcd;
    peer.cluster_id = pod.etcd.cluster->id;
    peer.members = view.lend_members();
    const Line* own = own_line(index);
    if (own != nullptr) peer.member_id = own->id;
    if (!concerns_us(facts_, peer) && !listed_by_its_cluster(peer)) return;

    const bool ours = peer.cluster_id == facts_.disk.cluster_id;
    peer.removed_us = ours && !endpoint && view.has_removed(facts_.disk.member_id);
    if (!ours || look_.with_leaders) {
      peer.version = pod.version;
      peer.cluster_version = pod.etcd.cluster->version;
      look_.questions[index].status_is_out = own != nullptr ? own->started : peer.is_bare_address();
    }
    for (const Line& line : view.lines) ask(line.host, Source::list);
  }

  bool listed_by_its_cluster(const Peer& peer) const {
    return std::ranges::any_of(facts_.peers, [&](const Peer& other) {
      return other.source == Source::endpoint && other.cluster_id == peer.cluster_id;
    });
  }

  void hear_status(std::size_t index) {
    Peer& peer = facts_.peers[index];
    Look::Question& question = look_.questions[index];
    const Line* own = own_line(index);
    const Host host = own == nullptr || own->announced_as == nowhere ? question.host : own->announced_as;
    const int address = host == question.host ? question.address : resolve(world_, pod_, host);
    const Pod* pod = pod_at(world_, address);
    if (pod == nullptr || !pod->etcd.published || !reaches(world_, pod_, *pod)) return;
    if (pod->etcd.cluster->id != peer.cluster_id || (host != question.host && pod->etcd.id != peer.member_id)) return;
    question.address = address;
    peer.member_id = pod->etcd.id;
    peer.has_leader = pod->etcd.leader != 0;
    peer.leader = pod->etcd.leader;
    peer.term = pod->etcd.term;
    peer.index = static_cast<unsigned>(pod->volume.committed + 1);
    const bool anonymous = !look_.with_leaders || (peer.is_bare_address() && own == nullptr);
    if (!anonymous) peer.client_url = member_at(host).client_url;
  }

  World& world_;
  Pod& pod_;
  entrypoint::Facts& facts_;
  Look& look_;
};

}  // namespace

void forget_look(Process& process) {
  for (std::size_t index = 0; index < process.look.questions.size(); ++index) {
    const Roster* lender = process.look.questions[index].lender;
    if (lender != nullptr) lender->take_back(process.facts.peers[index].members);
  }
  process.look.questions.clear();
  process.facts.peers.clear();
}

void begin_look(World& world, Pod& pod, Process& process, bool with_leaders) {
  forget_look(process);
  Look& look = process.look;
  look.questions.reserve(hosts);
  process.facts.peers.reserve(hosts);
  look.asked = {};
  look.began = world.now;
  look.slow = world.rough(3);
  look.lossy = false;
  look.with_leaders = with_leaders;
  Survey(world, pod, process).begin();
}

bool hear_answers(World& world, Pod& pod, Process& process) { return Survey(world, pod, process).hear(); }

}  // namespace sim
