// `manifest`: a static pod for a host outside a StatefulSet. The manifest lies on the data volume and the kubelet has
// only a link to it, so there is no pod while the volume is unmounted.

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "host/etcd_binary.h"
#include "host/static_pod.h"
#include "os/files.h"

namespace entrypoint {
namespace {

constexpr std::size_t manifest_limit = 10 << 20;  // the kubelet's

// Empty for a missing file or a dangling link.
std::string content_of(const Path& path) { return fs::is_regular_file(path) ? read_file(path, manifest_limit) : ""; }
bool links_to(const Path& link, const Path& file) { return fs::is_symlink(link) && fs::read_symlink(link) == file; }

bool is_mount_point(const Path& path) {
  struct statx own {
  }, parent{};
  if (::statx(AT_FDCWD, path.c_str(), 0, 0, &own) < 0) return false;
  ::statx(AT_FDCWD, (path / "..").c_str(), 0, 0, &parent);
  // Linux before 5.8 lacks the attribute, and shows only a change of device.
  return (own.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 || path == "/" ||
         own.stx_dev_major != parent.stx_dev_major || own.stx_dev_minor != parent.stx_dev_minor;
}

void check_host(const StaticPod& pod, const Settings& settings) {
  if (!is_mount_point(pod.volume))
    throw std::runtime_error(fmt::format("nothing is mounted at {}; mount the data volume first", pod.volume.string()));
  if (!fs::is_directory(pod.link.parent_path()))
    settings.reject("etcd.static_pod.directory",
                    fmt::format("expected the kubelet's staticPodPath at {}", pod.link.parent_path().string()));
  for (const Path& path : pod.needs)
    if (!fs::exists(path)) throw BadInput(fmt::format("{} is missing, and the pod needs it", path.string()));
}

// Of two pods that clash the kubelet runs either, so a mistake in one cluster's settings could stop the other.
void check_neighbours(const StaticPod& pod) {
  const auto refuse = [](const Path& other, const std::string& problem) {
    throw std::runtime_error(fmt::format("{} {}; change the settings, or remove it", other.string(), problem));
  };
  const std::set<int> ports = ports_of_manifest(pod.manifest);
  for (const Path& other : std::set<Path>(fs::directory_iterator(pod.link.parent_path()), {})) {
    if (other.filename().string().starts_with('.')) continue;  // as the kubelet does
    const bool same_data = links_to(other, pod.file);
    if (other == pod.link && same_data) continue;
    if (other.stem() == pod.link.stem()) refuse(other, "is another pod of this name");
    if (same_data) refuse(other, "is another pod on this data directory");
    for (const int port : ports_of_manifest(content_of(other)))
      if (ports.contains(port)) refuse(other, fmt::format("uses port {} too", port));
  }
}

// Also where the link is right already: the kubelet notices a new link at once, but a new target only within 20 s.
void replace_link(const StaticPod& pod) {
  const Path draft = pod.link.parent_path() / ("." + pod.link.filename().string());
  fs::remove(draft);
  fs::create_symlink(pod.file, draft);
  rename_durably(draft, pod.link);
}

}  // namespace

ExitStatus manifest_command(const Invocation& invocation) {
  const auto files = invocation.settings_files();
  Settings settings = invocation.settings(files);
  const std::string host_name = invocation.text("name", own_host_name());
  const StaticPod pod = render_static_pod(files, settings, host_name, invocation.etcd_arguments,
                                          fs::absolute(own_binary()).lexically_normal());
  for (const std::string& warning : settings.warnings) spdlog::warn(warning);
  if (invocation.has("dry-run")) {
    fmt::print("{}", pod.manifest);
    return exit_done;
  }

  check_host(pod, settings);
  check_files(Pod(settings, invocation));
  check_certificates(settings);
  const Descriptor directory = open_file(pod.link.parent_path(), O_RDONLY);
  checked(::flock(directory.get(), LOCK_EX), "cannot lock " + pod.link.parent_path().string());
  check_neighbours(pod);

  const bool written = content_of(pod.file) == pod.manifest;
  if (!written) {
    make_directories(pod.file.parent_path());
    write_durably(pod.file, pod.manifest);
  }
  const bool changed = !written || !links_to(pod.link, pod.file);
  if (changed) replace_link(pod);
  fmt::print("{}: {} -> {}\n", changed ? "changed" : "unchanged", pod.link.string(), pod.file.string());
  return exit_done;
}

}  // namespace entrypoint
