#include "etcd/snapshot.h"

#include <endian.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "etcd/protobuf.h"
#include "os/errors.h"

namespace entrypoint {
namespace {

// A gRPC message starts with a flag for compression and its length. With all zeros, it is the whole of our request.
constexpr std::array<char, 5> empty_message{};
enum Field : std::uint64_t { remaining_bytes = 2, blob = 3 };

}  // namespace

Checksum::Checksum() { EVP_DigestInit(hash_.get(), EVP_sha256()); }

void Checksum::add(std::string_view piece) {
  size_ += piece.size();
  tail_ += piece;
  const std::size_t ripe = tail_.size() - std::min(tail_.size(), checksum_size);
  EVP_DigestUpdate(hash_.get(), tail_.data(), ripe);
  tail_.erase(0, ripe);
}

bool Checksum::holds() {
  std::array<unsigned char, checksum_size> sum{};
  EVP_DigestFinal(hash_.get(), sum.data(), nullptr);
  return is_snapshot_size(size_) && tail_ == std::string(sum.begin(), sum.end());
}

bool is_sound_snapshot(const Descriptor& file) {
  Checksum checksum;
  std::array<char, 65536> block{};
  while (const auto size = checked(::read(file.get(), block.data(), block.size()), "cannot read the snapshot"))
    checksum.add({block.data(), static_cast<std::size_t>(size)});
  return checksum.holds();
}

void take_snapshot_messages(std::string& stream, const SnapshotSink& sink) {
  std::string_view rest = stream;
  while (rest.size() >= empty_message.size()) {
    std::uint32_t length = 0;
    std::memcpy(&length, &rest[1], sizeof length);
    length = be32toh(length);
    if (rest[0] != 0 || length > reply_limit) throw std::runtime_error("the snapshot's stream is garbled");
    if (rest.size() < empty_message.size() + length) break;
    Message message = decode_protobuf(rest.substr(empty_message.size(), length));
    sink(message.bytes[blob], message.numbers[remaining_bytes]);
    rest.remove_prefix(empty_message.size() + length);
  }
  stream.erase(0, stream.size() - rest.size());
}

std::string stream_snapshot(const Api& api, const Contact& contact, const SnapshotSink& sink) {
  Checksum checksum;
  std::string unread;
  const auto tune = [](CURL* handle) {
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(empty_message.size()));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, empty_message.data());
  };
  const SnapshotSink checking_sink = [&](std::string_view piece, std::uint64_t remaining) {
    checksum.add(piece);
    sink(piece, remaining);
  };
  const HttpReply reply =
      stream(api.grpc_request(contact, "/etcdserverpb.Maintenance/Snapshot"), tune,
             [&](std::string_view bytes) { take_snapshot_messages(unread += bytes, checking_sink); });
  if (!reply.ok()) return failure_of(reply);
  if (checksum.holds()) return {};
  const std::string refusal = reply.header("grpc-message");
  return refusal.empty() ? "the snapshot fails its checksum" : failure_of({.status = 500, .body = refusal});
}

}  // namespace entrypoint
