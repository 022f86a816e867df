// The free space on a volume, and what is set aside on it.

#include <linux/magic.h>
#include <sys/vfs.h>

#include "disk/data_directory.h"

namespace entrypoint {
namespace {

fs::space_info space_at(const Path& directory) { return fs::space(nearest_existing(directory)); }

// etcd also tries for a spare WAL file. ext4 keeps the part that fits, which leaves the database no byte.
std::uint64_t least_for_wal(const DataDirectory& volume) {
  struct statfs status = {};
  ::statfs(nearest_existing(volume.wal_dir()).c_str(), &status);
  return status.f_type == EXT4_SUPER_MAGIC ? 2 * wal_file_size : wal_file_size;
}

bool wal_is_apart(const DataDirectory& volume) {
  return !on_one_file_system(nearest_existing(volume.data_dir()), nearest_existing(volume.wal_dir()));
}

void release_unused(const Path& directory) {
  if (!fs::is_directory(directory)) return;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    const Path kind = entry.path().extension();
    if (fs::is_regular_file(entry.symlink_status()) && (kind == ".wal" || kind == ".tmp")) release_final_zeros(entry);
  }
}

}  // namespace

std::uint64_t DataDirectory::free_room() {
  const std::uint64_t for_wal = space_at(wal_dir_).available;
  if (for_wal < least_for_wal(*this)) return 0;
  // The WAL takes at most six files; the rest of its own file system is of no use to the database.
  return wal_is_apart(*this) ? space_at(data_dir_).available + std::min(for_wal, 6 * wal_file_size) : for_wal;
}

Reason DataDirectory::make_room(std::uint64_t bytes) {
  if (free_room() >= bytes) return {};
  const auto old = list_set_aside();
  for (const auto& [path, size] : old) release_unused(path);
  for (const char* suffix : {"", ".tmp"}) release_unused(beside_wal(suffix));
  if (free_room() >= bytes) return {};
  const std::uint64_t least = least_for_wal(*this);
  const Reason cure = old.empty() ? why::free_the_volume() : why::prune_the_volume();
  if (bytes <= least || (wal_is_apart(*this) && free_room() == 0))
    return why::wal_needs_room(least, nearest_existing(wal_dir_), cure);
  return why::data_needs_room(bytes, nearest_existing(data_dir_), cure);
}

std::map<Path, std::uint64_t> DataDirectory::list_set_aside() const {
  std::map<Path, std::uint64_t> found;
  const auto search = [&](const Path& directory, const std::string& prefix) {
    if (!fs::is_directory(directory)) return;
    for (const auto& entry : fs::directory_iterator(directory))
      if (entry.path().filename().string().starts_with(prefix)) found[entry] = size_of(entry);
  };
  if (const Path home = data_dir_ / "set-aside"; !fs::is_symlink(home)) search(home, "");
  // A WAL directory of its own was renamed where it lay.
  const Path wal = fs::absolute(wal_dir_);
  for (const char* suffix : {".set-aside-", ".tmp.set-aside-"})
    search(wal.parent_path(), wal.filename().string() + suffix);
  return found;
}

}  // namespace entrypoint
