#include "disk/last_start.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "etcd/json.h"
#include "etcd/replies.h"
#include "os/errors.h"

namespace entrypoint {
namespace {

constexpr int last_start_format = 2;

}  // namespace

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
