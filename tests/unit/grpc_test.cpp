#include "etcd/grpc.h"

#include <catch2/catch.hpp>
#include <fstream>

#include "etcd/api.h"
#include "etcd/replies.h"

namespace entrypoint {
namespace {

using namespace std::string_literals;

std::string framed(const std::string& message) {
  return "\0\0\0"s + static_cast<char>(message.size() >> 8U) + static_cast<char>(message.size()) + message;
}

// Real etcd wrote these.
std::string decoded_sample(std::string_view path, const std::string& name) {
  std::ifstream file("tests/fuzz/corpus/grpc/" + name, std::ios::binary);
  return decode_grpc_reply(path, {.status = 200, .body = framed({std::istreambuf_iterator<char>(file), {}})}).body;
}

TEST_CASE("a gRPC request has etcd's field numbers, and all 64 bits of an ID") {
  CHECK(grpc_method("/cluster/member/add") == "/etcdserverpb.Cluster/MemberAdd");
  CHECK(encode_grpc_request("/maintenance/status", "{}") == framed(""));
  CHECK(encode_grpc_request("/cluster/member/add", R"({"peerURLs":["a","bc"],"isLearner":true})") ==
        framed("\x10\x01\x0a\x01"s + "a\x0a\x02" + "bc"));
  CHECK(encode_grpc_request("/cluster/member/remove", R"({"ID":"13195394291058371180"})") ==
        framed("\x08\xec\xd4\x81\xee\xa0\xa6\xdd\x8f\xb7\x01"));
  CHECK(encode_grpc_request("/lease/grant", R"({"ID":"-1","TTL":"10"})") ==
        framed("\x10" + std::string(9, '\xff') + "\x01\x08\x0a"));
  CHECK(encode_grpc_request("/kv/range", R"({"key":"AA==","count_only":true})") == framed("\x48\x01\x0a\x01\0"s));
}

TEST_CASE("a call or a field that is not listed is never sent") {
  CHECK_THROWS_AS(grpc_method("/kv/put"), std::logic_error);
  CHECK_THROWS_AS(encode_grpc_request("/kv/range", R"({"serializable":true})"), std::logic_error);
}

TEST_CASE("etcd's gRPC replies read like its gateway's") {
  const Status status = parse_status(decoded_sample("/maintenance/status", "status-3.5")).value();
  CHECK(status.version == Version{3, 5, 30});
  CHECK(status.leader == status.member_id);
  CHECK_THAT(status.alarms.at(0), Catch::Contains("NOSPACE"));

  const MemberList list = parse_member_list(decoded_sample("/cluster/member/list", "list-3.5")).value();
  CHECK(list.cluster_id == status.cluster_id);
  CHECK(list.answering == status.member_id);
  REQUIRE(list.members.size() == 2);
  CHECK(entry_with_id(list.members, status.member_id)->name == "m0");

  const MemberEntry added = parse_added_member(decoded_sample("/cluster/member/add", "add-3.5")).value().members.at(0);
  CHECK(added.peer_urls == std::vector{"http://127.0.0.1:1"s});
  CHECK(entry_with_id(list.members, added.id)->learner);

  CHECK(parse_alarms(decoded_sample("/maintenance/alarm", "alarms-3.5")) ==
        std::multimap<Id, std::string>{{status.member_id, "NOSPACE"}});
}

TEST_CASE("a gRPC refusal has etcd's words, even after a message") {
  const HttpReply reply{.status = 200,
                        .headers = {{"grpc-status", "14"}, {"grpc-message", "etcdserver:%20no leader"}},
                        .body = framed("")};
  CHECK(is_grpc(reply));
  CHECK(problem_of(decode_grpc_reply("/cluster/member/remove", reply)).text == "etcdserver: no leader");
  CHECK(grpc_refusal({.status = 200, .headers = {{"grpc-status", "12"}}}).value().body == "gRPC status 12");
  CHECK_FALSE(grpc_refusal({.status = 200, .headers = {{"grpc-status", "0"}}}));
  CHECK_FALSE(is_grpc({.status = 200, .headers = {{"content-type", "text/html"}}}));
}

TEST_CASE("a garbled gRPC reply is a failure, not an empty success") {
  const std::string body = GENERATE(""s, "\0\0\0\0\x02\x20"s, "\x01\0\0\0\0"s, "\0\xff\xff\xff\xff"s, framed("\x20"),
                                    framed("\x22\x01x"), framed("\x12\x05x"), framed("\x07"));
  CAPTURE(body);
  CHECK(decode_grpc_reply("/maintenance/status", {.status = 200, .body = body}).failure.text == "a garbled reply");
}

}  // namespace
}  // namespace entrypoint
