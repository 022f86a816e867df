#include "etcd/snapshot.h"

#include <catch2/catch.hpp>

namespace entrypoint {
namespace {

using namespace std::string_literals;

std::string with_checksum(const std::string& database) {
  std::array<unsigned char, checksum_size> sum{};
  EVP_Digest(database.data(), database.size(), sum.data(), nullptr, EVP_sha256(), nullptr);
  return database + std::string(sum.begin(), sum.end());
}

bool holds(std::string_view snapshot, std::size_t piece_size = 100) {
  Checksum checksum;
  for (std::size_t at = 0; at < snapshot.size(); at += piece_size) checksum.add(snapshot.substr(at, piece_size));
  return checksum.holds();
}

TEST_CASE("the checksum holds in pieces of any size") {
  CHECK(holds(with_checksum(std::string(1024, 'x')), GENERATE(1U, 31U, 32U, 33U, 1024U, 9999U)));
}

TEST_CASE("every truncation and every changed byte fails the checksum") {
  const std::string sound = with_checksum(std::string(1024, 'x'));
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 1;
    REQUIRE_FALSE(holds(changed));
    REQUIRE_FALSE(holds(sound.substr(0, at)));
  }
  CHECK_FALSE(holds(with_checksum("")));
}

TEST_CASE("the stream gives the same pieces wherever it is cut") {
  // The first message has a header before its blob and, as on etcd 3.6, a version after it.
  const std::string stream = "\0\0\0\0\x11\x0a\x02\x08\x01\x10\xac\x02\x1a\x03one\x22\x03v.6\0\0\0\0\x05\x1a\x03two"s;
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    std::string unread, seen;
    const auto sink = [&](std::string_view piece, std::uint64_t remaining) {
      seen += std::string(piece) + std::to_string(remaining);
    };
    take_snapshot_messages(unread += stream.substr(0, cut), sink);
    take_snapshot_messages(unread += stream.substr(cut), sink);
    REQUIRE(seen == "one300two0");
    REQUIRE(unread.empty());
  }
}

TEST_CASE("a garbled stream is refused before it fills the memory") {
  std::string stream = GENERATE("<html>"s, "\0\x7f\0\0\0"s, "\1\0\0\0\0"s, "\0\0\0\0\1\xff"s);
  CHECK_THROWS(take_snapshot_messages(stream, [](std::string_view, std::uint64_t) {}));
}

}  // namespace
}  // namespace entrypoint
