// From the text of a settings file to etcd's command line.

#include <catch2/catch.hpp>

#include "disk/data_directory.h"
#include "host/command_line.h"
#include "os/files.h"

namespace entrypoint {
namespace {

using Catch::Contains;
using Catch::VectorContains;

Settings with(const std::string& keys) {
  return parse_settings({{"g.json", R"({"namespace":"demo","etcd":{)" + keys + "}}"}});
}

CommandLine command_line(const std::string& keys, Texts arguments = {}, Texts environment = {}) {
  const Settings settings = with(keys);
  return {settings,
          identify(settings, "etcd-1"),
          {std::move(arguments), std::move(environment), {"10.0.0.5", "127.0.0.1", "fd00::5"}}};
}

TEST_CASE("a port may be written in any of its ways") {
  const std::string port = GENERATE("4001", R"("4001")", "4001.0", R"({"cont":4001,"node":1})", R"({"cont":"4001"})");
  CHECK(with(R"("client_port":)" + port).client_port == 4001);
}

TEST_CASE("a wrong value names the file that gave it, the key and what was expected") {
  const std::string port = GENERATE("0", "65536", "-1", "1.5", R"("http")", "true", "[]", "{}");
  CHECK_THROWS_WITH(
      parse_settings(
          {{"a", R"({"etcd":{"client_port":1}})"}, {"b", R"({"etcd":{"client_port":)" + port + "}}"}, {"c", "{}"}}),
      Catch::StartsWith("b: etcd.client_port: expected a port"));
}

TEST_CASE("broken JSON is placed, and never quoted") {
  CHECK_THROWS_WITH(parse_settings({{"g.json", "{\n\"password\": \"hunter2\n}"}}),
                    Contains("line 3") && !Contains("hunter2"));
  CHECK_THROWS_WITH(with(R"("replicas":3,"replicas":5)"), Contains("replicas: given twice"));
  CHECK_NOTHROW(parse_settings({{"g.json", R"({"nova":{"a":1,"a":2}})"}}));
}

TEST_CASE("a key counts as given twice only within one object") {
  CHECK_NOTHROW(with(R"("x":[{"a":1},{"a":[{"a":2}]}],"a":3)"));
  CHECK_THROWS_WITH(with(R"("x":[{"a":[{}],"a":2}])"), Contains("a: given twice"));
}

TEST_CASE("nesting is limited, under foreign keys too") {
  const auto nested = [](std::size_t lists) {
    return parse_settings({{"g.json", R"({"x":)" + std::string(lists, '[') + "1" + std::string(lists, ']') + "}"}});
  };
  CHECK_NOTHROW(nested(63));
  CHECK_THROWS_WITH(nested(64), Contains("limit of 64 levels"));
}

TEST_CASE("only a near miss gets a warning") {
  CHECK(with(R"("replica":3,"image":"x","connection_delay":1)").warnings ==
        Texts{"etcd.replica is ignored; did you mean etcd.replicas?"});
}

TEST_CASE("an endpoint is a scheme, a host and a port") {
  CHECK(parse_endpoint("https://[::1]:2379/") == "https://[::1]:2379");
  CHECK_FALSE(
      parse_endpoint(GENERATE("a:2379", "ftp://a", "http://root:secret@a:2379", "http://a/v3", "http://a?x", "")));
}

TEST_CASE("the ordinal ends the host name") {
  const Member member = identify(with(""), "my-2-db-10.etcd.demo.svc.cluster.local").member;
  CHECK(member.ordinal == 10);
  CHECK(member.peer_url == "http://my-2-db-10.etcd.demo.svc.cluster.local:2380");
  CHECK_THROWS_AS(identify(with(""), GENERATE("etcd", "etcd-01", "etcd-99999999999999999999", "a b-1", "")), BadInput);
}

TEST_CASE("the data directory is the one that etcd will use") {
  CHECK(command_line("").data_dir() == "etcd-1.etcd.demo.svc.cluster.local.etcd");
  CHECK(command_line("", {}, {"ETCD_DATA_DIR=/env"}).data_dir() == "/env");
  CHECK(command_line(R"("data_dir":"/set")", {}, {"ETCD_DATA_DIR=/env"}).data_dir() == "/set");
  CHECK(command_line(R"("data_dir":"/set","additional_arguments":{"data-dir":"/more"})").data_dir() == "/more");
  CHECK(command_line(R"("additional_arguments":{"data-dir":"/more"})", {"-data-dir", "/last"}).data_dir() == "/last");
  CHECK(command_line("", {}, {"ETCD_WAL_DIR=/wal"}).wal_dir() == "/wal");
}

TEST_CASE("the corruption checks are spelled as each etcd knows them, and give way to the user's") {
  const auto checks = [](Version version, const Texts& arguments = {}, const Texts& environment = {},
                         Restart start = {}) {
    Texts flags =
        command_line(R"("corruption_checks":true)", arguments, environment).program("etcd", start, version).arguments;
    std::erase_if(flags, [](const Text& flag) { return flag.find("heck") == Text::npos; });
    return flags;
  };
  const Text initial = "--experimental-initial-corrupt-check";
  CHECK(checks({3, 2, 32}).empty());
  CHECK(checks({3, 5, 4}) == Texts{initial + "=true"});
  CHECK(checks({3, 5, 5}) == Texts{"--experimental-compact-hash-check-enabled=true", initial + "=true"});
  CHECK(checks({3, 7, 0}) == Texts{"--feature-gates=InitialCorruptCheck=true,CompactHashCheck=true"});
  CHECK(checks({3, 6, 0}, {initial + "=false"}) == Texts{"--feature-gates=CompactHashCheck=true", initial + "=false"});
  CHECK(checks({3, 6, 0}, {}, {"ETCD_FEATURE_GATES=A=true"}).empty());
  CHECK(checks({3, 5, 5}, {}, {}, {.skips_corruption_check = true}).empty());
  const Restart unchecked{.skips_corruption_check = true};
  CHECK(checks({3, 5, 5}, {initial}, {}, unchecked).empty());
  CHECK(checks({3, 6, 0}, {"--feature-gates=InitialCorruptCheck=1,A=true"}, {}, unchecked) ==
        Texts{"--feature-gates=InitialCorruptCheck=false,A=true"});
  const Texts variables{"ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK=true", "ETCD_FEATURE_GATES=InitialCorruptCheck=true"};
  CHECK(command_line("", {}, variables).program("etcd", unchecked).environment ==
        Texts{"ETCD_FEATURE_GATES=InitialCorruptCheck=false"});
}

TEST_CASE("arguments that would defeat the promises are refused, and their variables dropped") {
  CHECK_THROWS_AS(
      command_line("", {GENERATE("--name=a", "-force-new-cluster", "--initial-cluster-state", "--discovery-srv=a")}),
      BadInput);
  const auto line =
      command_line("", {"--initial-election-tick-advance=false", "--log-level=warn"},
                   {"ETCD_FORCE_NEW_CLUSTER=true", "ETCD_LOG_LEVEL=", "HTTPS_PROXY=x", "ETCD_PORT=1", "HOME=/"});
  CHECK(line.program("etcd", {}).environment == Texts{"ETCD_PORT=1", "HOME=/"});
  CHECK(line.warnings().size() == 2);
}

TEST_CASE("an argument that would shut out our calls is refused by name, and so is its variable") {
  const std::string tls = R"("tls":{"enabled":true})";
  const auto [flag, variable, value] = GENERATE(table<std::string, std::string, std::string>({
      {"client-cert-auth", "ETCD_CLIENT_CERT_AUTH", "true"},
      {"trusted-ca-file", "ETCD_TRUSTED_CA_FILE", "/ca.pem"},
      {"peer-client-cert-auth", "ETCD_PEER_CLIENT_CERT_AUTH", "1"},
      {"peer-trusted-ca-file", "ETCD_PEER_TRUSTED_CA_FILE", "/ca.pem"},
      {"max-learners", "ETCD_MAX_LEARNERS", "0"},
  }));
  CHECK_THROWS_WITH(command_line(tls, {"--" + flag + "=" + value}), Contains("--" + flag + " is refused"));
  CHECK_THROWS_WITH(command_line(tls, {}, {variable + "=" + value}), Contains(variable + " is refused"));
  CHECK_THROWS_WITH(command_line("", {"--version"}), Contains("would exit"));
}

TEST_CASE("etcd may demand the certificates that we have") {
  CHECK_NOTHROW(command_line(R"("tls":{"enabled":true})", {"--client-cert-auth=false"}));
  CHECK_NOTHROW(command_line(R"("tls":{"enabled":true,"client_cert":"c","client_key":"k"})", {"--client-cert-auth"}));
  CHECK_NOTHROW(command_line("", {"--peer-trusted-ca-file=/ca.pem"}));  // the first roll of a move to TLS
}

TEST_CASE("the client URLs to listen on must serve the one that is advertised") {
  const std::string deaf =
      GENERATE("http://127.0.0.1:2379", "http://0.0.0.0:4001", "https://0.0.0.0:2379", "unix://a:0");
  CHECK_THROWS_WITH(command_line("", {"--listen-client-urls=" + deaf}), Contains("--listen-client-urls is refused"));
  CHECK_NOTHROW(command_line("", {"--listen-client-urls=" + deaf + ",http://[::]:2379"}));
  CHECK_NOTHROW(command_line("", {"--listen-client-urls=" + deaf, "--advertise-client-urls=http://proxy:80"}));
}

TEST_CASE("time-outs that etcd would die of are refused, and whole floats are whole") {
  CHECK_THROWS_WITH(command_line(R"("additional_arguments":{"heartbeat-interval":250})"), Contains("5 times"));
  CHECK_THAT(command_line(R"("additional_arguments":{"election-timeout":5e3})", {}, {"ETCD_HEARTBEAT_INTERVAL=1000"})
                 .program("etcd", {})
                 .arguments,
             VectorContains<std::string>("--election-timeout=5000"));
}

TEST_CASE("a data directory made of dots is the one that etcd will use") {
  const std::string dots = GENERATE(".", "..", "../..");
  CHECK(DataDirectory(dots, {}).data_dir() == dots);
  CHECK(DataDirectory(dots + "/", {}).data_dir() == dots);
}

TEST_CASE("with TLS only loopback is plain, and not where clients need certificates") {
  CHECK_THAT(command_line(R"("tls":{"enabled":true})").program("etcd", {}).arguments,
             VectorContains<std::string>(
                 "--listen-client-urls=https://10.0.0.5:2379,https://[fd00::5]:2379,http://127.0.0.1:2379"));
  CHECK_THAT(command_line(R"("tls":{"enabled":true,"client_cert_auth":true})").program("etcd", {}).arguments,
             VectorContains<std::string>("--listen-client-urls=https://0.0.0.0:2379"));
}

TEST_CASE("with TLS a host that has no address yet listens on all") {
  const Settings settings = with(R"("tls":{"enabled":true})");
  CHECK_THAT(CommandLine(settings, identify(settings, "etcd-1"), {.addresses = {"127.0.0.1", "::1"}})
                 .program("etcd", {})
                 .arguments,
             VectorContains<std::string>("--listen-client-urls=https://0.0.0.0:2379"));
}

}  // namespace
}  // namespace entrypoint
