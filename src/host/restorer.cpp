#include "host/restorer.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "etcd/snapshot.h"
#include "host/restore_tool.h"
#include "os/text.h"
#include "store/catalog.h"

namespace entrypoint {
namespace {

// After an accidental founding, the newest snapshot is not the one that is wanted.
void warn_if_behind(const StoredFile& chosen, const std::vector<StoredFile>& files) {
  const auto label = parse_label(chosen.name);
  const std::vector<Label> labels = labels_of(files);
  for (auto other = labels.rbegin(); label && other != labels.rend(); ++other) {
    if (*other < *label && other->revision > label->revision)
      return spdlog::warn("the older {} has a higher revision; to restore that one, name it", other->name());
  }
}

}  // namespace

std::vector<StoredFile> restorable_snapshots(const std::string& location) {
  const auto store = open_store(location);  // each time, since credentials rotate
  if (const auto file = store->as_file()) return {*file};
  auto files = to_restore(store->list());
  // In a bucket, a mistyped file looks like an empty store.
  if (files.empty() && is_s3(location) && location.ends_with(".db")) throw std::runtime_error("no such file");
  return files;
}

void require_room_to_restore(const Pod& pod, const StoredFile& file) {
  const std::uint64_t copies = is_s3(pod.settings.restore_snapshot) ? 2 : 1;
  if (is_snapshot_size(file.size))
    require_room(pod.volume.data_dir(), copies * file.size + 2 * wal_file_size, "a restore");
}

bool stage_snapshot(Pod& pod, EtcdBinary& etcd, const StoredFile& file, const std::vector<StoredFile>& all) {
  if (!is_snapshot_size(file.size)) return false;
  const std::string& location = pod.settings.restore_snapshot;
  spdlog::info("restoring {}, of {}", location_of(location, file.name), size_text(file.size));
  const Scratch scratch(pod.volume);
  const Path snapshot = open_store(location)->fetch(file.name, pod.volume.scratch_dir() / "snapshot.db");
  if (std::filesystem::file_size(snapshot) != file.size) throw std::runtime_error("it has changed meanwhile");
  try {
    stage_restore(pod, etcd, snapshot);
  } catch (const std::runtime_error&) {
    // The restore tool verifies the checksum, so we need do that only to learn why it failed.
    if (is_sound_snapshot(open_file(snapshot, O_RDONLY))) throw;
    return false;
  }
  warn_if_behind(file, all);
  return true;
}

}  // namespace entrypoint
