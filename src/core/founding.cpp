#include "core/founding.h"

#include "core/claims.h"
#include "core/explain.h"

namespace entrypoint {
namespace {

bool was_offered(const Ticket& ticket, const Text& nonce) { return std::ranges::count(ticket.nonces, nonce) > 0; }

bool is_for(const std::optional<Ticket>& ticket, const std::vector<Member>& founders) {
  return ticket && ticket->founding() &&
         std::ranges::equal(ticket->members, founders, [](const MemberEntry& entry, const Member& member) {
           return entry.name == member.name && entry.has_peer_url(member.peer_url);
         });
}

Step offer(const Facts& facts, const std::vector<Member>& founders, Reason reason) {
  OfferTicket ticket;
  for (const Member& member : founders) {
    ticket.members.push_back({.name = member.name, .peer_urls = {member.peer_url}});
    if (member.name != facts.self.name) ticket.nonces.push_back(beacon_of(facts, member)->nonce);
  }
  return {std::move(ticket), std::move(reason)};
}

Step found(const Facts& facts, const Reason& grounds) {
  INVARIANT(facts.disk.blank() && facts.disk.ticket && facts.disk.ticket->founding());
  if (auto step = restore_instead(facts, grounds)) return *step;
  return {Found{*facts.disk.ticket},
          both(grounds, facts.snapshots ? why::store_is_empty(facts.restore_from) : Reason{})};
}

Step found_alone(const Facts& facts, const Reason& grounds) {
  return is_for(facts.disk.ticket, {facts.self}) ? found(facts, grounds) : offer(facts, {facts.self}, grounds);
}

// Without a size nobody knows whom to ask. So one pod alone may found, once a running member would have shown in DNS.
Step found_without_proof(const Facts& facts) {
  if (facts.self.ordinal != 0) return wait(why::ordinal_0_founds());
  if (facts.lasted({Condition::Kind::nobody_there}, facts.founding_wait))
    return found_alone(facts, why::nobody_has_answered(facts.founding_wait));
  const auto unknown = std::ranges::find_if_not(facts.peers, &Peer::surely_absent);
  const Reason doubt = unknown == facts.peers.end() ? Reason{} : why::but(explain(*unknown));
  return wait(why::founding_takes_absence(facts.founding_wait, doubt));
}

// No reason if every other wanted member shows the beacon of an empty disk.
Reason missing_proof(const Facts& facts) {
  Reasons missing;
  Reason hint;
  for (const Member& member : facts.wanted) {
    if (member.name == facts.self.name || beacon_of(facts, member) != nullptr) continue;
    const Peer* peer = peer_named(facts, member);
    missing.push_back(peer == nullptr ? why::peer_is_silent(member.name) : explain(*peer));
    if (peer && peer->presence == Presence::unresolved && !facts.service.empty()) hint = why::names_need_service();
  }
  return missing.empty() ? Reason{} : why::no_proof(facts.wanted.size(), missing, hint);
}

// The operator's word covers what `recover --empty` saw when it was typed, and not data that has come since.
Step found_on_request(const Facts& facts) {
  const Reasons data = data_in_sight(facts);
  if (!data.empty() && !facts.disk.gives_up_data) return {DropRequest{}, why::data_has_come(data)};
  if (data.empty() && facts.wanted.size() > 1 && !missing_proof(facts)) return {DropRequest{}, why::all_have_come()};
  if (auto step = give_way_to_other_claim(facts)) return *step;
  // The first member may have seen us show its ticket a moment ago, and its etcd needs time to answer.
  const bool sure = facts.lasted({Condition::Kind::founding_alone}, time_for_a_claim) &&
                    facts.lasted({Condition::Kind::claim_unopposed}, time_for_a_claim);
  if (is_for(facts.disk.ticket, {facts.self}) && !sure) return wait(why::founding_alone_soon(time_for_a_claim));
  return found_alone(facts, why::founding_was_requested());
}

Step lead_founding(const Facts& facts) {
  const auto& ticket = facts.disk.ticket;
  const auto fresh_offer = [&] { return offer(facts, facts.wanted, why::all_are_blank()); };
  // A ticket for another size says nothing of the members that it lacks.
  if (!is_for(ticket, facts.wanted)) return fresh_offer();
  const Member* awaited = nullptr;
  for (const Member& member : facts.wanted) {
    if (member.name == facts.self.name) continue;
    const Beacon& beacon = *beacon_of(facts, member);
    if (beacon.ticket == ticket) continue;
    // That pod has restarted, and its new process will not take this ticket.
    if (!was_offered(*ticket, beacon.nonce)) return fresh_offer();
    awaited = &member;
  }
  if (awaited != nullptr) return wait(why::ticket_not_taken(awaited->name));
  return found(facts, why::all_hold_the_ticket(facts.wanted.size()));
}

// A ticket that was offered to an earlier process may have been used by an earlier disk, which has voted under its ID.
const Ticket* offered_to_us(const Facts& facts) {
  const Beacon* first = beacon_of(facts, facts.wanted.front());
  if (first == nullptr || !is_for(first->ticket, facts.wanted)) return nullptr;
  return was_offered(*first->ticket, facts.memory.nonce) ? &*first->ticket : nullptr;
}

// No reason unless the first member offers a ticket for other members than we want.
Reason disagreement(const Facts& facts) {
  const Beacon* first = beacon_of(facts, facts.wanted.front());
  if (first == nullptr || !first->ticket || is_for(first->ticket, facts.wanted)) return {};
  Texts theirs, ours;
  for (const MemberEntry& entry : first->ticket->members) theirs.push_back(entry.name + "=" + entry.peer_urls.front());
  for (const Member& member : facts.wanted) ours.push_back(member.name + "=" + member.peer_url);
  return why::founders_differ(first->name, theirs, ours);
}

Step follow_founding(const Facts& facts) {
  const std::string& first = facts.wanted.front().name;
  const Ticket* ticket = offered_to_us(facts);
  if (ticket != nullptr && facts.disk.ticket != *ticket) return {AdoptTicket{*ticket}, why::ticket_is_offered(first)};
  const Reason other = disagreement(facts);  // which may be a ticket from before a change of size
  if (const Reason missing = missing_proof(facts)) return wait(other ? why::also(missing, other) : missing);
  if (other) return wait(other);
  return wait(facts.disk.ticket ? why::first_has_yet_to_found(first) : why::first_has_yet_to_offer(first));
}

}  // namespace

Reasons data_in_sight(const Facts& facts) {
  std::map<std::string, Reason> holders;  // by name, since a pod may answer under several URLs
  if (facts.disk.remains) holders[facts.self.name] = why::member_has(facts.self.name, facts.disk.remains);
  for (const Peer& peer : facts.peers) {
    if (peer.presence == Presence::holder && is_neighbour(facts, peer.beacon()))
      holders.emplace(peer.beacon().name, explain(peer));
    if (peer.heard.problem.cause == Cause::bare_503 && !peer.name.empty()) holders.emplace(peer.name, explain(peer));
  }
  Reasons data;
  for (auto& [name, reason] : holders) data.push_back(std::move(reason));
  return data;
}

Step decide_founding(const Facts& facts) {
  for (const Peer& peer : facts.peers) {
    // An endpoint says that a cluster exists, whether or not it answers.
    if (peer.source == Source::endpoint) return wait(why::no_endpoint_answers(explain(peer)));
    if (peer.unsynced()) return wait(why::peer_has_not_synced(peer.url));
  }
  if (facts.disk.request == Request::found_alone) return found_on_request(facts);
  // That pod is about to recover or to found alone, and its cluster would stand beside ours.
  if (const Beacon* claim = other_claim(facts)) return wait(why::another_starts_anew(claim->name));
  // An empty cluster would take the clients, while the keys that they want lie here.
  const Reason keep = facts.disk.has_only_database() ? why::recover_the_database() : why::look_after_the_data();
  if (const Reasons data = data_in_sight(facts); !data.empty()) return wait(why::no_founding_beside_data(data, keep));
  if (facts.sizing == Sizing::unset) return found_without_proof(facts);
  // Only the first member offers tickets, or two could each gather a founding of their own.
  if (facts.self.ordinal != 0) return follow_founding(facts);
  if (const Reason missing = missing_proof(facts)) return wait(missing);
  return lead_founding(facts);
}

// A store that cannot be read must not pass for an empty one: the backup would then be buried under an empty cluster.
std::optional<Step> restore_instead(const Facts& facts, const Reason& grounds) {
  const std::string& store = facts.restore_from;
  if (store.empty()) return std::nullopt;
  if (!facts.store_problem.empty()) return wait(why::cannot_restore(store, why::quoted(facts.store_problem)));
  if (!facts.snapshots) return Step{ListSnapshots{}, grounds};
  if (facts.snapshots->empty()) return std::nullopt;
  // Only damage passes a snapshot over: after a full disk or a broken download, the same one is still the best.
  for (const StoredFile& file : *facts.snapshots)
    if (!facts.memory.damaged_snapshots.contains(file))
      return Step{Restore{file, location_of(store, file.name)}, grounds};
  return wait(why::cannot_restore(
      store, facts.snapshots->size() == 1 ? why::snapshot_is_damaged() : why::all_snapshots_are_damaged()));
}

}  // namespace entrypoint
