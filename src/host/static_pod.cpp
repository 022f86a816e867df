#include "host/static_pod.h"

#include <fmt/format.h>

#include "config/section.h"
#include "etcd/json.h"
#include "host/command_line.h"

namespace entrypoint {
namespace {

using nlohmann::json;

constexpr const char* binary_in_pod = "/usr/local/sbin/etcd-entrypoint";
constexpr const char* annotation = "etcd-entrypoint/settings";
constexpr std::size_t annotation_limit = 200'000;  // Kubernetes takes 256 KiB, with the kubelet's own
constexpr std::size_t longest_name = 63;

// Checked closely, since the kubelet skips a pod that it dislikes, and says so only in its own log.
struct Options {
  std::string name, image;
  std::string cpu = "100m";
  std::string memory = "100Mi";
  std::string directory = "/etc/kubernetes/manifests";
  std::string volume, log_file;
  Texts mounts;
};

bool is_quantity(const std::string& text, const std::set<std::string>& units) {
  const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
  return !number.empty() && number.back() != '.' && std::ranges::count(number, '.') < 2 &&
         units.contains(text.substr(number.size()));
}

Options read_options(Section section) {
  Options options;
  section.read("name", options.name);
  section.read_name("image", options.image, "-._/:@");
  section.read("cpu", options.cpu);
  section.read("memory", options.memory);
  section.read("directory", options.directory);
  section.read("volume", options.volume);
  section.read("log_file", options.log_file);
  options.mounts = section.texts("mounts");
  section.warn_of_near_misses();

  const std::string& name = options.name;
  if (name.empty() || name.size() > longest_name || name.front() == '-' || name.back() == '-' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    section.reject("name", "expected a pod's name like etcd-main: at most 63 small letters, digits and inner dashes");
  }
  if (options.image.empty()) section.reject("image", "expected an etcd image");
  if (!is_quantity(options.cpu, {"", "m"})) section.reject("cpu", R"(expected a request like "200m" or "2")");
  if (!is_quantity(options.memory, {"", "k", "M", "G", "Ki", "Mi", "Gi"}))
    section.reject("memory", R"(expected a request like "100Mi" or "2Gi")");
  if (options.log_file.find(',') != std::string::npos)
    section.reject("log_file", "expected a path without a comma, at which etcd would split it");
  return options;
}

Path absolute_path(const Settings& settings, const std::string& key, const Path& path) {
  if (!path.is_absolute()) settings.reject("etcd." + key, "expected an absolute path");
  return without_final_slash(path);
}

bool is_within(const Path& path, const Path& directory) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

struct Mount {
  const char* type = "";  // the kubelet's check of the host's path
  bool writable = false;
};

std::map<Path, Mount> mounts_of(const Options& options, const Settings& settings, const Path& data_dir,
                                const std::string& wal_dir) {
  std::map<Path, Mount> mounts;
  auto files = settings.tls.files();
  files.emplace_back("auth.password_file", settings.auth.password_file);
  for (const auto& [key, file] : files) {
    if (file.empty()) continue;
    // The directory, so that the pod sees a renewed file; but not one like /etc, which would hide the image's.
    const Path path = absolute_path(settings, key, file);
    mounts[path.parent_path().parent_path() == "/" ? path : path.parent_path()] = {};
  }
  for (const std::string& path : options.mounts) mounts[absolute_path(settings, "static_pod.mounts", path)] = {};
  // Unmounted, a store could pass for an empty one.
  if (is_s3(settings.restore_snapshot))
    settings.reject("etcd.restore.snapshot", "expected a path, since a static pod has no S3 credentials");
  if (!settings.restore_snapshot.empty())
    mounts[absolute_path(settings, "restore.snapshot", settings.restore_snapshot)] = {};
  if (!options.log_file.empty())
    mounts[absolute_path(settings, "static_pod.log_file", options.log_file)] = {"FileOrCreate", true};
  if (!wal_dir.empty())  // the ticket lies beside it
    mounts[absolute_path(settings, "additional_arguments.wal-dir", wal_dir).parent_path()] = {"Directory", true};
  mounts[data_dir] = {"Directory", true};
  return mounts;
}

// Keys that are not ours stay behind, since the API server shows a static pod to its readers.
std::string settings_of_pod(json merged, const Settings& settings) {
  for (auto [section, key] : settings.ignored_keys) {  // "etcd.members[1]" is at /etcd/members/1
    std::erase(section, ']');
    std::ranges::replace_if(
        section, [](char letter) { return letter == '.' || letter == '['; }, '/');
    merged.at(json::json_pointer("/" + section)).erase(key);
  }
  json& etcd = merged.at("etcd");
  etcd.erase("static_pod");
  if (!settings.binary.empty()) etcd["binary"] = settings.binary;
  if (!settings.endpoints.empty()) etcd["endpoints"] = settings.endpoints;
  std::string text = json{{"etcd", etcd}}.dump();
  if (text.size() > annotation_limit)
    settings.reject("etcd", fmt::format("larger than a pod's limit of {} bytes", annotation_limit));
  return text;
}

// Kubernetes expands $(NAME) in a container's command, and reads $$ as $.
Texts escaped(Texts words) {
  for (std::string& word : words)
    for (auto at = word.find('$'); at != std::string::npos; at = word.find('$', at + 2)) word.insert(at, "$");
  return words;
}

json skeleton(const Options& options, const std::string& settings, const Path& binary) {
  json pod = json::parse(R"({
    "apiVersion": "v1", "kind": "Pod",
    "metadata": {"namespace": "kube-system", "labels": {"app.kubernetes.io/name": "etcd"}},
    "spec": {
      "hostNetwork": true, "shareProcessNamespace": true, "enableServiceLinks": false,
      "priorityClassName": "system-node-critical", "priority": 2000001000, "terminationGracePeriodSeconds": 30,
      "securityContext": {"runAsUser": 0, "seccompProfile": {"type": "RuntimeDefault"}},
      "volumes": [
        {"name": "entrypoint", "hostPath": {"type": "File"}},
        {"name": "settings", "downwardAPI": {"items": [{"path": "globals.json"}]}}]}})");
  pod["metadata"]["name"] = pod["metadata"]["labels"]["app.kubernetes.io/instance"] = options.name;
  pod["metadata"]["annotations"] = {{annotation, settings}, {"kubectl.kubernetes.io/default-container", "etcd"}};
  json& volumes = pod["spec"]["volumes"];
  volumes[0]["hostPath"]["path"] = binary;
  volumes[1]["downwardAPI"]["items"][0]["fieldRef"]["fieldPath"] =
      fmt::format("metadata.annotations['{}']", annotation);
  return pod;
}

// Adds the volumes to the pod, and returns what both its containers have in common.
json add_mounts(json& pod, const std::map<Path, Mount>& mounts) {
  json container{{"securityContext", {{"allowPrivilegeEscalation", false}}}};
  const auto mount_at = [&](const std::string& name, const Path& path, bool writable) {
    container["volumeMounts"].push_back({{"name", name}, {"mountPath", path}, {"readOnly", !writable}});
  };
  mount_at("entrypoint", binary_in_pod, false);
  mount_at("settings", "/etc/ccp/globals", false);
  for (json& volumes = pod["spec"]["volumes"]; const auto& [path, mount] : mounts) {
    const std::string name = fmt::format("host-{}", volumes.size());
    volumes.push_back({{"name", name}, {"hostPath", {{"path", path}, {"type", mount.type}}}});
    mount_at(name, path, mount.writable);
  }
  return container;
}

json ports_of(const Settings& settings, const Identity& self) {
  json ports;
  for (const auto& [name, port] :
       {std::pair("client", self.client_port), {"peer", self.server_port}, {"metrics", settings.metrics_port}}) {
    if (port != 0) ports.push_back({{"name", name}, {"containerPort", port}});
  }
  return ports;
}

}  // namespace

StaticPod render_static_pod(const std::vector<SettingsFile>& files, Settings& settings, const std::string& host_name,
                            const Texts& etcd_arguments, const Path& binary) {
  if (settings.members.empty()) settings.reject("etcd.members", "expected the members, this host among them");
  Settings scratch;
  const json merged = merge_files(files, scratch);
  const Options options = read_options(Section(&merged, "", settings).section("etcd").section("static_pod"));
  const Identity self = identify(settings, host_name);
  const CommandLine etcd(settings, self, {.arguments = etcd_arguments});  // the pod has not our environment
  const Path data_dir = absolute_path(settings, "data_dir", etcd.data_dir());
  const auto mounts = mounts_of(options, settings, data_dir, etcd.wal_dir());

  StaticPod result{
      .volume = absolute_path(settings, "static_pod.volume", options.volume),
      .file = data_dir / "static-pod.json",
      .link = absolute_path(settings, "static_pod.directory", options.directory) / (options.name + ".json")};
  if (!is_within(data_dir, result.volume))
    settings.reject("etcd.data_dir", "expected a path on etcd.static_pod.volume");
  for (const auto& [path, mount] : mounts) {
    if (path != data_dir)
      result.needs.insert(std::string_view(mount.type) == "FileOrCreate" ? path.parent_path() : path);
  }

  // The manifest holds no setting at its top. It is named so that nothing starts once its volume is gone, even
  // before the kubelet has noticed.
  const auto command = [&](Texts words) {
    words.insert(words.begin(), binary_in_pod);
    words.insert(words.end(), {"--name", self.member.name, "--globals", "/etc/ccp/globals/globals.json"});
    words.insert(words.end(), {"--globals", result.file, "--"});
    if (!options.log_file.empty())
      words.insert(words.end(), {"--logger=zap", "--log-outputs=stderr," + options.log_file});
    words.insert(words.end(), etcd_arguments.begin(), etcd_arguments.end());
    return words;
  };
  json pod = skeleton(options, settings_of_pod(merged, settings), binary);
  json member = add_mounts(pod, mounts);
  member["image"] = options.image;
  json helper = member;
  helper["name"] = "reconcile";
  helper["command"] = escaped(command({"reconcile"}));
  helper["resources"]["requests"] = {{"cpu", "5m"}, {"memory", "16Mi"}};
  member["name"] = "etcd";
  member["command"] = escaped(command({"run"}));
  member["resources"]["requests"] = {{"cpu", options.cpu}, {"memory", options.memory}};
  member["ports"] = ports_of(settings, self);
  member["readinessProbe"] = {{"exec", {{"command", escaped(command({"ready"}))}}}, {"timeoutSeconds", 5}};
  member["lifecycle"]["preStop"]["exec"]["command"] = command({"leave", "--timeout=20"});  // hooks are not expanded
  pod["spec"]["containers"] = {member, helper};
  try {
    result.manifest = pod.dump(2) + "\n";
  } catch (const json::type_error&) {
    throw BadInput("a manifest takes only UTF-8, which an argument or the path of this program is not");
  }
  return result;
}

std::set<int> ports_of_manifest(std::string_view text) {
  const auto read = [](const json& pod) {
    std::set<int> ports;
    for (const json& container : pod.at("spec").at("containers")) {
      for (const json& port : container.value("ports", json::array()))
        ports.insert(port.value(pod.at("spec").value("hostNetwork", false) ? "containerPort" : "hostPort", 0));
    }
    return ports;
  };
  return read_json(text, read).value_or(std::set<int>());
}

}  // namespace entrypoint
