// What etcd writes and says, and what we store beside it.

#include <catch2/catch.hpp>
#include <sstream>

#include "disk/own_files.h"
#include "disk/wal.h"
#include "etcd/replies.h"

namespace entrypoint {
namespace {

using namespace std::string_literals;

// Of the sole founder http://127.0.0.1:2380 with the token "etcd-cluster".
constexpr Id member_id = 0xb71f75320dc06a6c;
constexpr Id cluster_id = 0x1c45a069f3a1d796;

std::string new_wal() {
  return "\x04\0\0\0\0\0\0\x84\x08\x04\x10\0\0\0\0\0"
         "\x1f\0\0\0\0\0\0\x81\x08\x01\x10\xef\xb5\xfc\xea\x07\x1a\x15"
         "\x08\xec\xd4\x81\xee\xa0\xa6\xdd\x8f\xb7\x01\x10\x96\xaf\x87\x9d\x9f\x8d\xe8\xa2\x1c\0"
         "\x0e\0\0\0\0\0\0\x82\x08\x05\x10\xbb\xe8\x9a\xf0\x0a\x1a\x04\x08\0\x10\0\0\0"s;
}

std::string hard_state() { return "\x08\0\0\0\0\0\0\0\x08\x03\x10\x01\x1a\x02\x08\x02"s; }

Disk read(const std::string& bytes, bool first = true) {
  std::istringstream file(bytes);
  return read_wal_head(file, first);
}

TEST_CASE("a WAL is data from its first vote on") {
  const std::string zeros(100'000, '\0');
  CHECK(read(new_wal() + zeros).content == Content::leftovers);
  CHECK(read(new_wal() + zeros, false).content == Content::data);
  const Disk disk = read(new_wal() + hard_state() + zeros);
  CHECK(disk.content == Content::data);
  CHECK(disk.member_id == member_id);
  CHECK(disk.cluster_id == cluster_id);
}

TEST_CASE("a damaged WAL is never blank") {
  CHECK(read("").content == Content::unreadable);
  CHECK(read(std::string(4096, '\0')).content == Content::unreadable);
  CHECK(read(new_wal().substr(0, 40)).content == Content::unreadable);
  CHECK(read(new_wal() + std::string(100'000, '\0') + hard_state()).content == Content::unreadable);
  std::string flipped = new_wal() + hard_state();
  flipped[0x24] ^= 1;
  CHECK(read(flipped).problem == "its IDs fail their checksum");
}

TEST_CASE("a founding ticket has the IDs that etcd derives") {
  const Ticket ticket =
      with_founding_ids({.members = {{.name = "a", .peer_urls = {"http://127.0.0.1:2380"}}}, .token = "etcd-cluster"});
  CHECK(ticket.members[0].id == member_id);
  CHECK(ticket.cluster_id == cluster_id);
}

TEST_CASE("tickets of format 1 stay readable, and a founding one is good only for its own IDs") {
  const std::string stored =
      R"({"cluster_id":"1c45a069f3a1d796","format":1,"nonces":["n"],"seats":[{"id":"b71f75320dc06a6c","name":"a",)"
      R"("peer_url":"http://127.0.0.1:2380"}],"token":"etcd-cluster"})";
  const auto ticket = parse_ticket(stored);
  REQUIRE(ticket);
  CHECK(encode_ticket(*ticket) == stored);
  Ticket forged = *ticket;
  forged.token = "another";
  CHECK_FALSE(parse_ticket(encode_ticket(forged)));
}

TEST_CASE("a beacon is a bare 503 with none of etcd's headers, and no other 503 is one") {
  const std::string reply = encode_beacon({.name = "a", .nonce = "n"});
  CHECK_THAT(reply, Catch::StartsWith("HTTP/1.1 503 ") && Catch::EndsWith("\r\n\r\n") && !Catch::Contains("\nX-"));
  CHECK(parse_beacon({.status = 503, .headers = {{"entrypoint-name", "a"}, {"entrypoint-nonce", "n"}}}));
  CHECK_FALSE(parse_beacon({.status = 503, .headers = {{"server", "envoy"}}}));
}

TEST_CASE("a beacon with data lacks the header that format 1 takes for proof of an empty disk") {
  CHECK_THAT(encode_beacon({.name = "a", .nonce = "n", .data = Holding{why::quoted("data")}}),
             !Catch::Contains("Entrypoint-Name"));
}

TEST_CASE("a last start of format 2 stays readable") {
  const std::string stored =
      R"({"binary":"1-2.3","etcd":"3.6.14","format":2,"member_id":"b71f75320dc06a6c","name":"a","peer_url":"http://a:1"})"
      "\n";
  const LastStart start{member_id, "a", "http://a:1", {3, 6, 14}, "1-2.3"};
  CHECK(parse_last_start(stored) == start);
  CHECK(encode_last_start(start) == stored);
  CHECK_FALSE(parse_last_start(stored.substr(0, 40)));
}

TEST_CASE("IDs keep all 64 bits in each of their three spellings") {
  CHECK(parse_peer_list(R"([{"id":13195394291058371180,"peerURLs":["http://a:1"]}])").value().at(0).id == member_id);
  CHECK(parse_member_list(R"({"members":[{"id":"b71f75320dc06a6c","peerURLs":["http://a:1"],"clientURLs":[]}]})")
            .value()
            .members.at(0)
            .id == member_id);
  CHECK(parse_added_member(
            R"({"header":{"cluster_id":"7"},"member":{"ID":"13195394291058371180","peerURLs":["http://a:1"]}})")
            .value()
            .members.at(0)
            .id == member_id);
}

TEST_CASE("a garbled list is no list") {
  CHECK(parse_peer_list("null").value().empty());
  const std::string body = GENERATE(as<std::string>(), "", "{}", "[1]", R"([{"id":1.5,"peerURLs":["http://a:1"]}])",
                                    R"([{"id":1,"peerURLs":["http://a:1,b=http://c:1"]}])", std::string(100'000, '['));
  CHECK_FALSE(parse_peer_list(body));
}

TEST_CASE("a refusal is read in each of its shapes") {
  const std::string body =
      GENERATE(as<std::string>(), R"({"error":"no leader","code":14})", R"({"code":14,"message":"no leader"})",
               R"({"error":{"grpc_code":14,"message":"no leader"}})", "no leader\n");
  CHECK(parse_error(503, body) == "no leader");
}

TEST_CASE("a log's length and the quota are read from Prometheus' floats") {
  CHECK(parse_metrics("#\netcd_server_proposals_applied_total 7\netcd_server_proposals_committed_total 1.2345678e+07\n")
            .log_length == 12345678);
  CHECK(parse_metrics("#\netcd_server_proposals_committed_total NaN\n").log_length == 0);
  CHECK(parse_metrics("#\netcd_server_quota_backend_bytes 2.147483648e+09\n").quota == 1ULL << 31U);
  CHECK(parse_metrics("#\netcd_server_quota_backend_bytes -1\n").quota == no_quota);
}

TEST_CASE("the 99th percentile of the syncs is a bucket of etcd's histogram") {
  const auto with_slow = [](int slow) {
    Text body = "#\netcd_disk_wal_fsync_duration_seconds_count 1000\n";
    for (const Text bound :
         {"0.001", "0.002", "0.004", "0.008", "0.016", "0.032", "0.064", "0.128", "0.256", "0.512"}) {
      const int count = bound < "0.004" ? 0 : bound < "0.512" ? 1000 - slow : 1000;
      body += "etcd_disk_wal_fsync_duration_seconds_bucket{le=\"" + bound + "\"} " + std::to_string(count) + "\n";
    }
    return parse_metrics(body);
  };
  CHECK(with_slow(10).fsync_p99 == 4ms);
  CHECK(with_slow(11).fsync_p99 == 512ms);
  CHECK(with_slow(11).slow_fsyncs == 11);
}

TEST_CASE("a hash is one member's, and reads the same by gRPC and by the gateway") {
  const auto reply = [](const Text& compacted) {
    return R"({"header":{"member_id":"7","revision":"9"},"hash":5,"compact_revision":")" + compacted + "\"}";
  };
  CHECK(parse_hash(reply("3"), 7, 0) == Hash{3, 9, 5});
  CHECK(parse_hash(reply("3"), 7, 8) == Hash{3, 8, 5});
  CHECK(parse_hash(reply("-1"), 7, 0).value() == parse_hash(reply("18446744073709551615"), 7, 0).value());
  CHECK_FALSE(parse_hash(reply("3"), 6, 0));
}

}  // namespace
}  // namespace entrypoint
