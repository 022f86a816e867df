// The static pod that `etcd.static_pod` describes, as docs/static-pods.md has it. No I/O.
#pragma once

#include "config/settings.h"
#include "os/files.h"

namespace entrypoint {

// Every path is absolute, and means the same on the host and in the pod.
struct StaticPod {
  Path volume;           // must be a mount point
  Path file;             // for the manifest: in the data directory
  Path link;             // to that file, in the kubelet's directory
  std::set<Path> needs;  // what must exist on the host, besides the data directory
  std::string manifest;  // JSON, which holds the settings too
};

// The pod runs the host's `binary` in the etcd image. `settings` are those of `files`, with the flags applied, and
// `etcd_arguments` are those after `--`. Throws BadInput.
StaticPod render_static_pod(const std::vector<SettingsFile>& files, Settings& settings, const std::string& host_name,
                            const Texts& etcd_arguments, const Path& binary);

// The ports that a manifest declares. None if it is not JSON.
std::set<int> ports_of_manifest(std::string_view text);

}  // namespace entrypoint
