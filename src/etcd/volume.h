// etcd's data directory, and our files in it (docs/decisions.md lists them). Nothing here deletes data.
// The directory may be a mount point, so it is never renamed itself. A crash at any point leaves a state that read()
// classifies truly.
#pragma once

#include <sys/types.h>

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

constexpr std::uint64_t wal_file_size = 64 << 20;  // etcd allocates each in full, and one more in advance

class Volume {
 public:
  // An empty `wal_dir` means etcd's default.
  Volume(const Path& data_dir, const Path& wal_dir);

  const Path& data_dir() const { return data_dir_; }
  const Path& wal_dir() const { return wal_dir_; }
  Path snap_dir() const { return data_dir_ / "member" / "snap"; }

  // Never throws: what cannot be read is Content::unreadable.
  Disk read() const;
  // Empty if etcd could write here, else the directory and the cause. Changes nothing.
  std::string write_problem() const;

  // Throws unless a ticket and etcd's first WAL file could be written. Leaves any ticket as it is.
  void prepare_to_join() const;
  void store_ticket(const Ticket& ticket) const;
  // And with it any request to found alone.
  void spend_ticket() const;

  // A request about data lies among the WAL's files, so the one rename that sets them aside also consumes it.
  void store_request(Request request) const;
  void drop_request() const;

  // Renames data or leftovers out of etcd's way, and returns where to. The ticket survives only leftovers.
  Path set_aside() const;

  // For copies and downloads. `run` empties it at every start.
  Path scratch_dir() const { return data_dir_ / "entrypoint.scratch"; }
  // Takes a complete `member` directory from the scratch directory. Its last rename makes the content `staged`.
  void stage(const Path& member) const;
  // Sets aside what is there, and moves the staged data in.
  void install_staged() const;

 private:
  Disk read_content() const;
  Request read_request() const;
  bool is_at_home(const Path& part) const { return part.parent_path() == snap_dir().parent_path(); }
  Path staged_snap_dir() const { return snap_dir().string() + ".staged"; }
  Path beside_wal(const char* suffix) const { return wal_dir_.string() + suffix; }

  Path data_dir_;
  Path wal_dir_;
};

// Deletes a volume's scratch directory when it goes out of scope.
class Scratch {
 public:
  explicit Scratch(const Volume& volume) : path_(volume.scratch_dir()) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

 private:
  Path path_;
};

// The right to use a data directory. It passes through exec to etcd, and ends with the process.
class VolumeLock {
 public:
  // Creates the directory. Throws if another process has the lock.
  explicit VolumeLock(const Volume& volume);

  // To be called before the exec. A request that is stored after this call finds our PID in etcd_process().
  void mark_as_etcd();
  void unmark();

 private:
  Descriptor file_;
};

// The etcd that runs on a volume, if any: its PID, which is 0 from outside its PID namespace.
// Not for the holder of the lock, who would lose it.
std::optional<pid_t> etcd_process(const Volume& volume);

}  // namespace entrypoint
