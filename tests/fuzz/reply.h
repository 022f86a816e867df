#pragma once

#include "core/starting.h"
#include "etcd/replies.h"
#include "fuzz/property.h"
#include "os/text.h"

namespace entrypoint::fuzz {

inline void check_members(const MemberEntries& members) {
  for (const MemberEntry& entry : members) {
    PROPERTY(entry.id != 0 && !entry.peer_urls.empty() && is_one_plain_line(entry.name));
    for (const auto& urls : {entry.peer_urls, entry.client_urls}) {
      for (const std::string& url : urls) PROPERTY(is_one_plain_line(url) && url.find(',') == std::string::npos);
    }
  }
}

// Whatever a peer lists, a blank disk without a ticket starts nothing, and a disk with data keeps it.
inline void check_decisions(const MemberEntries& members) {
  const Member self{.name = "m0", .peer_url = "http://127.0.0.1:2380"};
  const Member other{.name = "m1", .peer_url = "http://127.0.0.2:2380", .ordinal = 1};
  Facts facts;
  facts.self = self;
  facts.sizing = Sizing::known;
  facts.wanted = {self, other};
  facts.peers = {{.url = other.peer_url,
                  .name = other.name,
                  .heard = {.list = {.cluster_id = 1, .members = members}},
                  .presence = Presence::etcd,
                  .cluster_id = 1}};
  for (const bool has_leader : {false, true}) {
    facts.peers[0].has_leader = has_leader;
    facts.peers[0].client_url = "http://127.0.0.2:2379";
    facts.disk = {};
    const Step step = decide_start(facts);
    PROPERTY(step.is<Wait, RemoveMember>() || (step.is<AddMember>() && std::get<AddMember>(step.action).as_learner));
    facts.disk = {.content = Content::data, .member_id = 1, .cluster_id = 1};
    PROPERTY(decide_start(facts).is<Restart>());
  }
}

inline void check_reply(std::string_view input) {
  if (const auto members = parse_peer_list(input)) {
    check_members(*members);
    check_decisions(*members);
  }
  if (const auto list = parse_member_list(input)) check_members(list->members);
  if (const auto added = parse_added_member(input)) {
    PROPERTY(added->members.size() == 1);
    check_members(added->members);
  }
  if (const auto status = parse_status(input)) PROPERTY(status->member_id != 0);
  if (const auto versions = parse_versions(input)) PROPERTY(parse_version(versions->server.text()) == versions->server);
  if (const auto id = parse_hex_id(input)) PROPERTY(parse_hex_id(hex(*id)) == id);
  if (const auto token = parse_token(input)) PROPERTY(is_one_plain_line(*token));
  if (const auto hash = parse_hash(input, 1, 2)) PROPERTY(hash->revision == 2);
  PROPERTY(parse_metrics(input).quota <= no_quota);
  PROPERTY(is_one_plain_line(last_words(input)));
  PROPERTY(is_one_plain_line(health_problem(input)));
  const std::string error = parse_error(500, input);
  PROPERTY(!error.empty() && is_one_plain_line(error));
}

}  // namespace entrypoint::fuzz
