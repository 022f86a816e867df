#include "etcd/set_aside.h"

#include <algorithm>

namespace entrypoint {

namespace fs = std::filesystem;

std::vector<SetAside> list_set_aside(const Volume& volume) {
  std::vector<SetAside> found;
  const auto search = [&](const Path& directory, const std::string& prefix) {
    if (!fs::is_directory(directory)) return;
    for (const auto& entry : fs::directory_iterator(directory)) {
      if (entry.path().filename().string().starts_with(prefix)) found.push_back({entry.path(), size_of(entry)});
    }
  };
  if (const Path home = volume.data_dir() / "set-aside"; !fs::is_symlink(home)) search(home, "");
  // A WAL directory of its own was renamed where it lay.
  const Path wal = fs::absolute(volume.wal_dir());
  for (const char* suffix : {".set-aside-", ".tmp.set-aside-"}) {
    search(wal.parent_path(), wal.filename().string() + suffix);
  }
  std::ranges::sort(found, {}, &SetAside::path);
  return found;
}

}  // namespace entrypoint
