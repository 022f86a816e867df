#include "disk/own_files.h"

#include <endian.h>
#include <fmt/format.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <array>
#include <cstring>

#include "etcd/json.h"
#include "etcd/replies.h"

namespace entrypoint {
namespace {

using nlohmann::json;

constexpr int ticket_format = 1;

Id id_of(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  Id id = 0;
  std::memcpy(&id, digest.data(), sizeof id);
  return be64toh(id);
}

constexpr int last_start_format = 2;

}  // namespace

Ticket with_founding_ids(Ticket ticket) {
  std::set<Id> ids;
  for (MemberEntry& entry : ticket.members) ids.insert(entry.id = id_of(entry.peer_urls.at(0) + ticket.token));
  std::string bytes;
  for (const Id id : ids) {
    const Id big_endian = htobe64(id);
    bytes.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
  }
  ticket.cluster_id = id_of(bytes);
  return ticket;
}

std::string encode_ticket(const Ticket& ticket) {
  json members = json::array();
  for (const MemberEntry& entry : ticket.members)
    members.push_back({{"id", hex(entry.id)}, {"name", entry.name}, {"peer_url", entry.peer_urls.at(0)}});
  const json document{{"format", ticket_format},
                      {"cluster_id", hex(ticket.cluster_id)},
                      {"seats", members},
                      {"token", ticket.token},
                      {"nonces", ticket.nonces}};
  return document.dump(-1, ' ', /*ensure_ascii=*/true);
}

std::optional<Ticket> parse_ticket(std::string_view text) {
  return read_json(text, [](const json& document) {
    Ticket ticket{.cluster_id = parse_hex_id(document.value("cluster_id", "")).value(),
                  .token = document.at("token"),
                  .nonces = document.at("nonces")};
    for (const json& entry : document.at("seats")) {
      ticket.members.push_back({.id = parse_hex_id(entry.value("id", "")).value(),
                                .name = entry.at("name"),
                                .peer_urls = {entry.at("peer_url").get<std::string>()}});
    }
    const bool sound =
        ticket.founding() ? !ticket.members.empty() && with_founding_ids(ticket) == ticket : ticket.members.size() == 1;
    if (document.at("format") != ticket_format || !sound) throw std::runtime_error("not a ticket");
    return ticket;
  });
}

std::string encode_last_start(const LastStart& start) {
  const nlohmann::json document{{"format", last_start_format},  {"member_id", hex(start.member_id)},
                                {"name", start.name},           {"peer_url", start.peer_url},
                                {"etcd", start.version.text()}, {"binary", start.binary}};
  return document.dump() + "\n";
}

std::optional<LastStart> parse_last_start(std::string_view text) {
  return read_json(text, [](const nlohmann::json& document) {
    if (document.at("format") != last_start_format) throw std::runtime_error("another format");
    return LastStart{.member_id = parse_hex_id(document.value("member_id", "")).value(),
                     .name = document.at("name"),
                     .peer_url = document.at("peer_url"),
                     .version = parse_version(document.value("etcd", "")).value_or(Version{}),
                     .binary = document.at("binary")};
  });
}

// The inode would differ in each container of one image.
std::string fingerprint_of(const Path& binary) {
  struct stat status = {};
  checked(::stat(binary.c_str(), &status), "cannot read " + binary.string());
  return fmt::format("{}-{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace entrypoint
