#include "sim/history.h"

#include <fmt/core.h>

#include <algorithm>

namespace sim {

const Line* Roster::find(Id member) const {
  const auto line = std::ranges::find(lines, member, &Line::id);
  return line == lines.end() ? nullptr : &*line;
}

const Line* Roster::at(Host host) const {
  const auto line = std::ranges::find(lines, host, &Line::host);
  return line == lines.end() ? nullptr : &*line;
}

bool Roster::has_voter(Id member) const {
  const Line* line = find(member);
  return line != nullptr && !line->learner;
}

bool Roster::has_removed(Id member) const { return std::ranges::find(removed, member) != removed.end(); }

int Roster::voters() const { return static_cast<int>(std::ranges::count(lines, false, &Line::learner)); }

std::string Roster::text() const {
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("{}{:x}@{}{}{}", text.empty() ? "" : ", ", line.id, member_at(line.host).name,
                        line.learner ? " learner" : "", line.started ? "" : " unstarted");
  }
  return "[" + text + "]";
}

const entrypoint::MemberEntries& Roster::entries() const {
  if (!cached_entries.empty()) return cached_entries;
  for (const Line& line : lines) {
    entrypoint::MemberEntry& entry = cached_entries.emplace_back();
    entry.id = line.id;
    entry.learner = line.learner;
    entry.peer_urls.push_back(member_at(line.host).peer_url);
    const bool usual = line.announced_as == nowhere;
    if (line.named) entry.name = member_at(usual ? line.ordinal : line.announced_as).name;
    if (line.started) entry.client_urls.push_back(member_at(usual ? line.host : line.announced_as).client_url);
  }
  return cached_entries;
}

bool Keys::has(std::string_view alarm) const {
  return std::ranges::any_of(alarms, [&](const auto& raised) { return raised.second == alarm; });
}

}  // namespace sim
