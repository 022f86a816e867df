// etcd's data directory, and our files in it. Nothing here deletes data, and a crash at any point leaves a state that
// read() classifies truly.
#pragma once

#include "core/disk.h"

namespace entrypoint {

class Volume {
 public:
  virtual ~Volume() = default;

  // All but Disk::log. Never throws: what cannot be read is Content::unreadable.
  virtual Disk read() = 0;
  // The whole WAL, as far as its records are sound. Only while no etcd runs on it.
  virtual Log read_log(const Disk& disk) = 0;

  // Reads all of the database, also beside a running etcd, whose writes may make it throw.
  virtual Usage measure_database() = 0;
  // The last of each kind. What cannot be read is left out.
  virtual std::vector<Repair> read_repairs() = 0;

  // The right to run etcd here. It passes through exec and ends with the process. Cause::volume_in_use if it is taken.
  virtual void lock() = 0;
  // For the holder of the lock. A command that stores a request after this call finds the process to stop.
  virtual void mark_as_etcd(bool is_etcd) = 0;
  // For anybody else: the process ID of the etcd that runs here, which is 0 from outside its PID namespace.
  virtual std::optional<int> etcd_process() = 0;

  // In bytes. Zero if etcd could not run its WAL.
  virtual std::uint64_t free_room() = 0;
  // No reason if a blank volume has so many bytes free, if need be after taking back what old WALs never used.
  virtual Reason make_room(std::uint64_t bytes) = 0;

  // Throws unless a ticket could be written.
  virtual void prepare_to_join() = 0;
  virtual void store_ticket(const Ticket& ticket) = 0;
  // And with it any request to found alone.
  virtual void spend_ticket() = 0;
  // A power cut may undo this, and the database then tells much the same.
  virtual void store_last_start(const LastStart& start) = 0;
  // For Disk::last_attempt. After the first time it needs no room.
  virtual void store_attempt(std::uint64_t applied) = 0;
  virtual void store_repair(RepairKind kind, const Reason& detail) = 0;

  virtual void store_request(const SubmitRequest& request) = 0;
  // Clears Disk::recovery_failed too.
  virtual void drop_request() = 0;
  // Turns the request to recover into Disk::recovery_failed, even on a full volume.
  virtual void fail_recovery() = 0;

  // Renames data or leftovers out of etcd's way, and returns where to. A request and a ticket go with the data.
  virtual std::string set_aside() = 0;
  // Sets aside what is there, and moves the staged data in.
  virtual void install_staged() = 0;
  // See NoteSnapshot. Throws unless Log::can_take_snapshot.
  virtual void note_snapshot(const Disk& disk) = 0;
};

}  // namespace entrypoint
