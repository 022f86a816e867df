// The nouns of an etcd cluster. Nothing under core/ does I/O, reads a clock or holds a sentence.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/limits.h"

// Holds in every build. A broken one is a bug, and ends the process before it can act.
#define INVARIANT(condition) ((condition) ? void() : throw std::logic_error("broken invariant: " #condition))

namespace entrypoint {

using std::ranges::all_of, std::ranges::any_of, std::ranges::none_of, std::ranges::count_if;

// The first element that fits, or whose `field` has this value. Null if there is none.
template <typename Range, typename Fits>
auto* first_that(Range& range, const Fits& fits) {
  const auto found = std::ranges::find_if(range, fits);
  return found == range.end() ? nullptr : &*found;
}
template <typename Range, typename Value, typename Field = std::identity>
auto* first_with(Range& range, const Value& value, Field field = {}) {
  return first_that(range, [&](const auto& element) { return std::invoke(field, element) == value; });
}

using Text = std::string;
using Texts = std::vector<Text>;
using Id = std::uint64_t;  // a member's or a cluster's; zero means none or unknown

// As etcd's logs and etcdctl show it.
std::string hex(Id id);
// Nothing unless the whole text is digits that fit.
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);
// Whether a shell takes the word as it stands.
bool is_plain_word(std::string_view word);

// etcd compares URLs as text, so these keep a host exactly as it is written. An IPv6 address goes without brackets.
std::string_view host_of(std::string_view url);
std::string host_and_port(std::string_view host, int port);
std::string make_url(bool tls, std::string_view host, int port);

constexpr std::size_t quorum_of(std::size_t voters) { return voters / 2 + 1; }
constexpr std::uint64_t wal_file_size = 64 << 20;  // etcd allocates each in full, and one more in advance

// An etcd release. All zero means unknown.
struct Version {
  int major = 0, minor = 0, patch = 0;

  bool known() const { return major != 0; }
  std::string text() const;
  Version line() const { return {major, minor, 0}; }  // without the patch, as a cluster's version is
  auto operator<=>(const Version&) const = default;
};

// A member that the settings ask for.
struct Member {
  std::string name, peer_url, client_url;
  std::size_t ordinal = 0;
};

// One entry of etcd's member list.
struct MemberEntry {
  Id id = 0;
  std::string name;  // empty on an added member until it starts
  std::vector<std::string> peer_urls, client_urls;
  bool learner = false;

  // Whether it has ever run with a quorum, which is not whether it runs now.
  bool started() const { return !client_urls.empty(); }
  bool has_peer_url(std::string_view url) const;
  // By the whole name or a whole URL, so that etcd-1 is not etcd-10.
  bool belongs_to(const Member& member) const;
  std::string label() const { return name.empty() ? hex(id) : name; }
  bool operator==(const MemberEntry&) const = default;
};
using MemberEntries = std::vector<MemberEntry>;

// Null if there is none.
const MemberEntry* entry_with_id(const MemberEntries& members, Id id);
bool is_listed(const MemberEntries& members, const Member& member);

// A ticket is a small file on a blank disk. It proves that a member ID was made for this disk, and so has never voted.
struct Ticket {
  Id cluster_id = 0;
  MemberEntries members;            // the one that was added for us, or all founders
  std::string token;                // founding only: the IDs are hashes of it and of the peer URLs
  std::vector<std::string> nonces;  // founding only: the processes that were seen blank, and so may take it

  bool founding() const { return !token.empty(); }
  bool operator==(const Ticket&) const = default;
};

// What an operator's command has left on the volume for `run`.
enum class Request { none, rejoin, recover, found_alone };

// NOSPACE or CORRUPT, by the member that has raised it. Either stops all writes until it is cleared.
using RaisedAlarms = std::multimap<Id, std::string>;
RaisedAlarms alarms_of_kind(RaisedAlarms alarms, std::string_view kind);

// A member that takes calls.
struct Contact {
  std::string client_url;
  Version version;
};

// A file in a snapshot store.
struct StoredFile {
  std::string name;  // within the store; empty if the store's location is that of this one file
  std::uint64_t size = 0;
  std::string stamp;  // changes with the content

  auto operator<=>(const StoredFile&) const = default;
};
std::string location_of(std::string_view store, std::string_view name);

}  // namespace entrypoint
