#include "core/model.h"

#include <fmt/format.h>

#include <charconv>

namespace entrypoint {

std::string hex(Id id) { return fmt::format("{:x}", id); }

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

bool is_plain_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_'; };
  return !word.empty() && !word.starts_with('-') && all_of(word, is_plain);
}

std::string_view host_of(std::string_view url) {
  if (const auto scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  if (url.starts_with('[')) return url.substr(1, url.find(']') - 1);
  return url.substr(0, url.find(':'));
}

std::string host_and_port(std::string_view host, int port) {
  return fmt::format(fmt::runtime(host.find(':') == std::string_view::npos ? "{}:{}" : "[{}]:{}"), host, port);
}

std::string make_url(bool tls, std::string_view host, int port) {
  return (tls ? "https://" : "http://") + host_and_port(host, port);
}

RaisedAlarms alarms_of_kind(RaisedAlarms alarms, std::string_view kind) {
  std::erase_if(alarms, [&](const auto& alarm) { return alarm.second != kind; });
  return alarms;
}

std::string location_of(std::string_view store, std::string_view name) {
  return fmt::format("{}{}{}", store, name.empty() || store.ends_with('/') ? "" : "/", name);
}

std::string Version::text() const { return fmt::format("{}.{}.{}", major, minor, patch); }
bool MemberEntry::has_peer_url(std::string_view url) const { return first_with(peer_urls, url) != nullptr; }

bool MemberEntry::belongs_to(const Member& member) const {
  return (!name.empty() && name == member.name) || has_peer_url(member.peer_url);
}

const MemberEntry* entry_with_id(const MemberEntries& members, Id id) {
  return first_with(members, id, &MemberEntry::id);
}

bool is_listed(const MemberEntries& members, const Member& member) {
  return any_of(members, [&](const MemberEntry& entry) { return entry.belongs_to(member); });
}

}  // namespace entrypoint
