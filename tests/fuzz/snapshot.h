#pragma once

#include <openssl/sha.h>

#include "etcd/snapshot.h"
#include "fuzz/property.h"

namespace entrypoint::fuzz {

// What a gRPC stream yields when it comes in pieces of this size, up to its end or to what is garbled.
inline std::string blobs_of(std::string_view stream, std::size_t piece_size) {
  std::string unread;
  std::string blobs;
  try {
    for (std::size_t at = 0; at < stream.size(); at += piece_size) {
      take_snapshot_messages(unread += stream.substr(at, piece_size),
                             [&](std::string_view blob, std::uint64_t) { blobs += blob; });
    }
  } catch (const std::runtime_error&) {
    return blobs + " garbled";
  }
  return blobs;
}

inline bool passes_checksum(std::string_view snapshot, std::size_t piece_size) {
  Checksum checksum;
  for (std::size_t at = 0; at < snapshot.size(); at += piece_size) checksum.add(snapshot.substr(at, piece_size));
  return checksum.holds();
}

inline void check_snapshot(std::string_view input) {
  const std::size_t piece_size = 1 + input.size() % 61;
  PROPERTY(blobs_of(input, piece_size) == blobs_of(input, input.size()));

  // The input as a database: it passes with its checksum, and with nothing less or other.
  std::string snapshot(input);
  snapshot.resize((input.size() / 512 + 1) * 512);
  std::array<unsigned char, checksum_size> sum{};
  SHA256(reinterpret_cast<const unsigned char*>(snapshot.data()), snapshot.size(), sum.data());
  snapshot.append(sum.begin(), sum.end());
  PROPERTY(passes_checksum(snapshot, piece_size));
  const std::size_t at = std::hash<std::string_view>()(input) % snapshot.size();
  PROPERTY(!passes_checksum(snapshot.substr(0, at), piece_size));
  snapshot[at] ^= 1;
  PROPERTY(!passes_checksum(snapshot, piece_size));
}

}  // namespace entrypoint::fuzz
