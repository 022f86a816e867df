// One process at a time uses a data directory, and commands beside it can find its etcd.

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "disk/data_directory.h"
#include "os/files.h"

namespace entrypoint {
namespace {

enum LockByte : off_t { in_use = 0, runs_etcd = 1 };

struct flock lock_of(LockByte byte, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

int set_lock(const Descriptor& file, LockByte byte, short type) {
  auto lock = lock_of(byte, type);
  return ::fcntl(file.get(), F_SETLK, &lock);
}

}  // namespace

void DataDirectory::require_write_access() const {
  for (const Path& wanted : {data_dir_, snap_dir(), wal_dir_, fs::absolute(wal_dir_).parent_path()}) {
    const Path directory = nearest_existing(wanted);
    checked(::access((directory / ".").c_str(), R_OK | W_OK | X_OK), directory.string());
  }
}

void DataDirectory::lock() try {
  require_write_access();
  make_directories(data_dir_);
  if (lock_.get() < 0) lock_ = open_file(lock_file(), O_RDWR | O_CREAT);
  const int result = set_lock(lock_, in_use, F_WRLCK);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) {
    lock_ = Descriptor();
    throw Failure({Cause::volume_in_use,
                   fmt::format("another process uses {}; stop it, or give this member a directory of its own",
                               data_dir_.string())});
  }
  checked(result, "cannot lock " + data_dir_.string());
  std::error_code ignored;  // a member must start beside scratch files that cannot be deleted
  fs::remove_all(scratch_dir(), ignored);
} catch (const std::system_error& error) {
  if (error.code() != std::errc::read_only_file_system) throw Failure({Cause::other, error.what()});
  throw Failure(
      {Cause::other,
       fmt::format("the volume is read-only ({}); mount it for writing, or check its file system and the kernel's log",
                   error.what())});
}

void DataDirectory::mark_as_etcd(bool is_etcd) {
  checked(set_lock(lock_, runs_etcd, is_etcd ? F_WRLCK : F_UNLCK), "cannot lock the data directory");
  ::fcntl(lock_.get(), F_SETFD, 0);  // closing it at the exec would release the lock
}

std::optional<int> DataDirectory::etcd_process() {
  INVARIANT(lock_.get() < 0);  // closing any descriptor of the file would release our lock
  if (!fs::exists(lock_file())) return std::nullopt;
  auto lock = lock_of(runs_etcd, F_WRLCK);
  checked(::fcntl(open_file(lock_file(), O_RDONLY).get(), F_GETLK, &lock), "cannot test " + lock_file().string());
  return lock.l_type == F_UNLCK ? std::nullopt : std::optional(lock.l_pid);
}

}  // namespace entrypoint
