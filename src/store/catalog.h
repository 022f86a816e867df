// What the names in a store say, and what follows from them: which snapshots to prune, and which to restore. No I/O.
#pragma once

#include "store/store.h"

namespace entrypoint {

using Time = std::chrono::sys_time<Duration>;

// A snapshot's name: etcd-20260131T120000.000Z-<cluster ID>-r<revision>.db
struct Label {
  Time time;
  Id cluster_id = 0;
  std::uint64_t revision = 0;  // the snapshot holds at least this one

  std::string name() const;
  auto operator<=>(const Label&) const = default;
};

// Nothing unless name() gives exactly this text.
std::optional<Label> parse_label(const std::string& name);

// Of the files that are ours, oldest first.
std::vector<Label> labels_of(const std::vector<StoredFile>& files);

// The earlier snapshots of the history that `saved` continues: those of its cluster ID, back to where the revision
// fell, as it does when a cluster is founded again under its old ID. All but the newest `keep` may go, `saved` counted.
std::vector<Label> to_prune(const std::vector<Label>& earlier, const Label& saved, std::size_t keep);

// What a restore may use, newest first. A snapshot of a cluster that was never written to yields to any other.
// Throws if there is none while other files are there: one of those may be the backup that is meant.
std::vector<StoredFile> to_restore(std::vector<StoredFile> files);

}  // namespace entrypoint
