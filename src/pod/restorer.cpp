#include "pod/restorer.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "etcd/snapshot.h"
#include "os/text.h"
#include "pod/restore_tool.h"
#include "store/catalog.h"

namespace entrypoint {
namespace {

using namespace std::chrono_literals;

// After an accidental founding, the newest snapshot is not the one that is wanted.
void warn_if_behind(const StoredFile& chosen, const std::vector<StoredFile>& files) {
  const auto label = parse_label(chosen.name);
  const std::vector<Label> labels = labels_of(files);
  for (auto other = labels.rbegin(); label && other != labels.rend(); ++other) {
    if (*other < *label && other->revision > label->revision)
      return spdlog::warn("the older {} has a higher revision; to restore that one, name it", other->name());
  }
}

std::string cannot_restore(const std::string& location, const std::exception& error) {
  return fmt::format("cannot restore from {}: {}; to found an empty cluster instead, unset etcd.restore.snapshot",
                     location, error.what());
}

}  // namespace

std::vector<StoredFile> Restorer::candidates(Store& store) const {
  if (const auto file = store.as_file()) return {*file};
  auto files = to_restore(store.list());
  // In a bucket, a mistyped file looks like an empty store.
  if (files.empty() && is_s3(location()) && location().ends_with(".db")) throw std::runtime_error("no such file");
  return files;
}

std::optional<std::string> Restorer::preview() const try {
  const auto files = location().empty() ? std::vector<StoredFile>() : candidates(*open_store(location()));
  return files.empty() ? std::nullopt : std::optional(location_of(location(), files.front().name));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(cannot_restore(location(), error));
}

bool Restorer::restore() {
  if (location().empty()) return false;
  if (Clock::now() >= next_attempt_) {
    try {
      return attempt();
    } catch (const std::runtime_error& error) {
      obstacle_ = cannot_restore(location(), error);
      next_attempt_ = std::max(next_attempt_, Clock::now() + 2s);
    }
  }
  throw std::runtime_error(obstacle_);
}

bool Restorer::attempt() {
  const auto store = open_store(location());  // each time, since credentials rotate
  const std::vector<StoredFile> files = candidates(*store);
  if (files.empty()) {
    spdlog::info("{} holds no snapshot, so this is a first install", location());
    return false;
  }
  for (const StoredFile& file : files) {
    if (damaged_.contains(file)) continue;
    const std::string source = location_of(location(), file.name);
    if (!restore_if_sound(*store, file)) {
      spdlog::error("SKIPPING {}: it is truncated or fails its checksum", source);
      damaged_.insert(file);
      continue;
    }
    if (file == files.front()) {
      spdlog::warn("restored {}", source);
    } else {
      spdlog::error("restored {}, which is NOT THE NEWEST snapshot: all later writes are lost", source);
    }
    warn_if_behind(file, files);
    return true;
  }
  throw std::runtime_error(fmt::format("{} snapshot is damaged; name a sound one in etcd.restore.snapshot",
                                       files.size() == 1 ? "the" : "every"));
}

// Only damage makes it pass a snapshot over: after a full disk or a broken download, the same one is still the best.
bool Restorer::restore_if_sound(Store& store, const StoredFile& file) {
  if (!is_snapshot_size(file.size)) return false;
  const Volume& volume = pod_.volume();
  require_room(volume.data_dir(), (is_s3(location()) ? 2 : 1) * file.size + 2 * wal_file_size, "a restore");
  spdlog::info("restoring {}, of {}", location_of(location(), file.name), size_text(file.size));
  try {
    const Scratch scratch(volume);
    make_directories(volume.scratch_dir());
    const Path snapshot = store.fetch(file.name, volume.scratch_dir() / "snapshot.db");
    if (std::filesystem::file_size(snapshot) != file.size) throw std::runtime_error("it has changed meanwhile");
    const Descriptor content = open_file(snapshot, O_RDONLY);  // outlives the scratch directory
    try {
      stage_restore(pod_, etcd_, snapshot);
    } catch (const std::runtime_error&) {
      // The restore tool verifies the checksum, so we need do that only to learn why it failed.
      if (is_sound_snapshot(content)) throw;
      return false;
    }
    return true;
  } catch (const std::runtime_error&) {
    next_attempt_ = Clock::now() + pause_after_fetch_;
    pause_after_fetch_ = std::min<Clock::duration>(2 * pause_after_fetch_, 5min);
    throw;
  }
}

}  // namespace entrypoint
