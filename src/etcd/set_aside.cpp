#include "etcd/set_aside.h"

#include <algorithm>

namespace entrypoint {
namespace {

namespace fs = std::filesystem;

std::uint64_t bytes_in(const fs::directory_entry& entry) {
  if (entry.is_symlink()) return 0;
  if (!entry.is_directory()) return entry.is_regular_file() ? entry.file_size() : 0;
  std::uint64_t bytes = 0;
  for (const auto& inner : fs::directory_iterator(entry)) bytes += bytes_in(inner);
  return bytes;
}

}  // namespace

std::vector<SetAside> list_set_aside(const Volume& volume) {
  std::vector<SetAside> found;
  const auto search = [&](const Path& directory, const std::string& prefix) {
    if (!fs::is_directory(directory)) return;
    for (const auto& entry : fs::directory_iterator(directory)) {
      if (entry.path().filename().string().starts_with(prefix)) found.push_back({entry.path(), bytes_in(entry)});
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
