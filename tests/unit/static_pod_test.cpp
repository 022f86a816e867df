#include "host/static_pod.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "os/files.h"

namespace entrypoint {
namespace {

using Catch::Contains;
using nlohmann::json;

// `changes` are merged over a sound file's `etcd`.
StaticPod render(const std::string& changes = "{}", const std::vector<std::string>& arguments = {}) {
  const std::vector<SettingsFile> files{{"main.json", R"({"db": {"password": "not ours"}, "etcd": {
        "members": [{"name": "a", "host": "10.0.0.1"}, {"name": "b", "host": "10.0.0.2", "client_port": 4001}],
        "data_dir": "/mnt/main/data",
        "static_pod": {"name": "etcd-main", "image": "example.org:5000/etcd:v3.5", "volume": "/mnt/main/"}}})"},
                                        {"more.json", R"({"etcd": )" + changes + "}"}};
  Settings settings = parse_settings(files);
  return render_static_pod(files, settings, "b", arguments, "/usr/bin/etcd-entrypoint");
}

json etcd_container(const StaticPod& pod) { return json::parse(pod.manifest)["spec"]["containers"][0]; }

// By the path in the pod: whether it is writable.
std::map<std::string, bool> mounts_of(const StaticPod& pod) {
  std::map<std::string, bool> mounts;
  const json container = etcd_container(pod);
  for (const json& mount : container["volumeMounts"]) mounts[mount["mountPath"]] = !mount["readOnly"];
  return mounts;
}

TEST_CASE("a static pod lies in the data directory, and has this member's ports and requests") {
  const StaticPod pod = render(R"({"metrics_port": 2381, "static_pod": {"cpu": "0.5", "memory": "2Gi"}})");
  CHECK(pod.volume == "/mnt/main");
  CHECK(pod.file == "/mnt/main/data/static-pod.json");
  CHECK(pod.link == "/etc/kubernetes/manifests/etcd-main.json");
  CHECK(ports_of_manifest(pod.manifest) == std::set{2380, 2381, 4001});
  CHECK(etcd_container(pod)["image"] == "example.org:5000/etcd:v3.5");
  CHECK(etcd_container(pod)["resources"]["requests"] == json{{"cpu", "0.5"}, {"memory", "2Gi"}});
}

TEST_CASE("a static pod changes with etcd's settings, and shows no others") {
  CHECK_THAT(render().manifest, !Contains("not ours"));
  CHECK_THAT(render(R"({"a/b": "not ours", "tls": {"pin": "not ours"},
                        "members": [{"name": "b", "host": "10.0.0.2", "ssh_password": "not ours"}]})")
                 .manifest,
             !Contains("not ours"));
  CHECK(render(R"({"additional_arguments": {"election-timeout": 5000}})").manifest != render().manifest);
}

TEST_CASE("a static pod writes only its data and its log") {
  const StaticPod pod = render(R"({
      "tls": {"enabled": true, "cert": "/srv/pki/main/a.crt", "key": "/srv/pki/main/a.key", "ca": "/etc/ca.crt"},
      "auth": {"user": "root", "password_file": "/srv/secrets/root"},
      "additional_arguments": {"wal-dir": "/mnt/fast/main/wal"},
      "static_pod": {"log_file": "/var/log/etcd.log", "mounts": ["/srv/jwt", "/mnt/main/data/"]}})");
  CHECK(mounts_of(pod) == std::map<std::string, bool>{{"/usr/local/sbin/etcd-entrypoint", false},
                                                      {"/etc/ccp/globals", false},
                                                      {"/etc/ca.crt", false},
                                                      {"/srv/pki/main", false},
                                                      {"/srv/secrets", false},
                                                      {"/srv/jwt", false},
                                                      {"/mnt/main/data", true},
                                                      {"/mnt/fast/main", true},
                                                      {"/var/log/etcd.log", true}});
  CHECK(pod.needs ==
        std::set<Path>{"/etc/ca.crt", "/srv/pki/main", "/srv/secrets", "/srv/jwt", "/mnt/fast/main", "/var/log"});
}

TEST_CASE("a static pod's arguments stay text") {
  json container = etcd_container(render("{}", {"--x=\"$(HOME)$$\n"}));
  CHECK(container["command"].back() == "--x=\"$$(HOME)$$$$\n");
  CHECK(container["readinessProbe"]["exec"]["command"].back() == container["command"].back());
  CHECK(container["lifecycle"]["preStop"]["exec"]["command"].back() == "--x=\"$(HOME)$$\n");
  CHECK_THROWS_AS(render("{}", {"--x=\xff"}), BadInput);
}

TEST_CASE("what the kubelet would skip or misread is refused by its key") {
  const auto [changes, key] = GENERATE(table<std::string, std::string>({
      {R"({"members": null})", "etcd.members"},
      {R"({"static_pod": null})", "etcd.static_pod.name"},
      {R"({"static_pod": {"name": "../main"}})", "etcd.static_pod.name"},
      {R"({"static_pod": {"name": "Main"}})", "etcd.static_pod.name"},
      {R"({"static_pod": {"name": "main-"}})", "etcd.static_pod.name"},
      {R"({"static_pod": {"image": null}})", "etcd.static_pod.image"},
      {R"({"static_pod": {"image": "etcd:v3 "}})", "etcd.static_pod.image"},
      {R"({"static_pod": {"cpu": "200M"}})", "etcd.static_pod.cpu"},
      {R"({"static_pod": {"cpu": "1.2.3"}})", "etcd.static_pod.cpu"},
      {R"({"static_pod": {"memory": "1GB"}})", "etcd.static_pod.memory"},
      {R"({"static_pod": {"volume": null}})", "etcd.static_pod.volume"},
      {R"({"static_pod": {"log_file": "etcd.log"}})", "etcd.static_pod.log_file"},
      {R"({"static_pod": {"log_file": "/var/log/a,b"}})", "etcd.static_pod.log_file"},
      {R"({"data_dir": null})", "etcd.data_dir"},
      {R"({"data_dir": "/mnt/main2/data"})", "etcd.data_dir"},
      {R"({"data_dir": "/mnt/main/../data"})", "etcd.data_dir"},
      {R"({"tls": {"enabled": true, "ca": "ca.crt"}})", "etcd.tls.ca"},
      {R"({"additional_arguments": {"force-new-cluster": true}})", "etcd.additional_arguments.force-new-cluster"},
      {R"({"token": ")" + std::string(200'000, 'x') + "\"}", "etcd"},
  }));
  CHECK_THROWS_WITH(render(changes), Contains(".json: " + key + ": "));
}

TEST_CASE("only the ports that a neighbour takes on the host count") {
  CHECK(ports_of_manifest("kind: Pod").empty());
  const auto ports = ports_of_manifest(
      R"({"spec": {"containers": [{}, {"ports": [{"containerPort": 2379}, {"containerPort": 80, "hostPort": 81}]}]}})");
  CHECK(ports.contains(81));
  CHECK_FALSE(ports.contains(2379));
}

}  // namespace
}  // namespace entrypoint
