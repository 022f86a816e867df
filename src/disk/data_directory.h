// The real Volume (docs/formats.md lists our files in it). The directory may be a mount point, so it is never renamed.
#pragma once

#include "disk/database.h"
#include "os/files.h"
#include "world/volume.h"

namespace entrypoint {

class DataDirectory final : public Volume {
 public:
  // An empty `wal_dir` means etcd's default.
  DataDirectory(const Path& data_dir, const Path& wal_dir);

  const Path& data_dir() const { return data_dir_; }
  const Path& wal_dir() const { return wal_dir_; }
  Path snap_dir() const { return data_dir_ / "member" / "snap"; }
  Path database_file() const { return snap_dir() / "db"; }
  Path scratch_dir() const { return data_dir_ / "entrypoint.scratch"; }  // for copies and downloads; lock() empties it

  Disk read() override;
  void prepare_to_join() override;
  void store_ticket(const Ticket& ticket) override;
  void spend_ticket() override;
  void store_last_start(const LastStart& start) override;
  void store_request(const SubmitRequest& asked) override;
  void drop_request() override;
  void fail_recovery() override;
  std::string set_aside() override;
  void install_staged() override;
  // Takes a complete `member` directory from the scratch directory. Its last rename makes the content `staged`.
  // `maker` gets the member's ID, and counts as its last start.
  void stage(const Path& member, LastStart maker);

  Usage measure_database() override { return measure_usage(database_file()); }

  // repairs.cpp
  void store_attempt(std::uint64_t applied) override;
  std::vector<Repair> read_repairs() override;
  void store_repair(RepairKind kind, const Reason& detail) override;

  // log.cpp
  Log read_log(const Disk& disk) override;
  void note_snapshot(const Disk& disk) override;

  // lock.cpp
  void require_write_access() const;  // throws a std::system_error unless etcd could write here
  void lock() override;
  void mark_as_etcd(bool is_etcd) override;
  std::optional<int> etcd_process() override;

  // room.cpp
  std::uint64_t free_room() override;
  Reason make_room(std::uint64_t bytes) override;
  std::map<Path, std::uint64_t> list_set_aside() const;  // each with its bytes; no link is followed

 private:
  Disk read_content() const;
  void read_request(Disk& disk) const;
  Reason find_remains() const;
  std::optional<Attempt> read_attempt() const;
  Path repair_file(RepairKind kind) const { return data_dir_ / "entrypoint.repairs" / name_of(kind); }
  bool is_at_home(const Path& part) const { return part.parent_path() == snap_dir().parent_path(); }
  Path staged_snap_dir() const { return snap_dir().string() + ".staged"; }
  Path beside_wal(const char* suffix) const { return wal_dir_.string() + suffix; }
  Path lock_file() const { return data_dir_ / "entrypoint.lock"; }

  Path data_dir_, wal_dir_;
  Descriptor lock_;
};

// Makes a volume's scratch directory anew, and deletes it when it goes out of scope.
class Scratch {
 public:
  explicit Scratch(const DataDirectory& volume) : path_(volume.scratch_dir()) {
    fs::remove_all(path_);
    make_directories(path_);
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { fs::remove_all(path_, ignored_); }

 private:
  Path path_;
  std::error_code ignored_;
};

}  // namespace entrypoint
