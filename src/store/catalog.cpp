#include <fmt/chrono.h>

#include <cinttypes>

#include "os/text.h"
#include "store/store.h"

namespace entrypoint {

std::string Label::name() const {
  const auto milliseconds = time.time_since_epoch().count();
  return fmt::format("etcd-{:%Y%m%dT%H%M%S}.{:03}Z-{}-r{}.db", fmt::gmtime(std::time_t{milliseconds / 1000}),
                     milliseconds % 1000, hex(cluster_id), revision);
}

std::optional<Label> parse_label(const std::string& name) {
  std::tm time{};
  unsigned milliseconds = 0;
  Label label;
  const char* rest = ::strptime(name.c_str(), "etcd-%Y%m%dT%H%M%S", &time);
  if (rest == nullptr) return std::nullopt;
  // NOLINTNEXTLINE(cert-err34-c): whatever is misread gives another name
  std::sscanf(rest, ".%3uZ-%" SCNx64 "-r%" SCNu64, &milliseconds, &label.cluster_id, &label.revision);
  label.time = Time(std::chrono::seconds(::timegm(&time)) + Duration(milliseconds));
  return label.name() == name ? std::optional(label) : std::nullopt;
}

std::vector<Label> labels_of(const std::vector<StoredFile>& files) {
  std::vector<Label> labels;
  for (const StoredFile& file : files)
    if (const auto label = parse_label(file.name)) labels.push_back(*label);
  std::ranges::sort(labels);
  return labels;
}

std::vector<Label> to_prune(const std::vector<Label>& earlier, const Label& saved, std::size_t keep) {
  std::vector<Label> history{saved};  // newest first
  for (auto label = earlier.rbegin(); label != earlier.rend(); ++label) {
    if (label->cluster_id != saved.cluster_id) continue;
    if (label->revision > history.back().revision) {
      history.pop_back();  // it stays, or the fall would be forgotten once the revision has caught up
      break;
    }
    history.push_back(*label);
  }
  return {history.rbegin(), history.rend() - static_cast<std::ptrdiff_t>(std::min(keep, history.size()))};
}

std::vector<StoredFile> to_restore(std::vector<StoredFile> files) {
  std::ranges::sort(files, std::greater());
  std::vector<StoredFile> written, unwritten, others;
  for (const StoredFile& file : files) {
    if (const auto label = parse_label(file.name)) {
      (label->revision > 1 ? written : unwritten).push_back(file);
    } else if (file.size > 0 && !file.name.starts_with('.')) {
      others.push_back(file);
    }
  }
  if (!written.empty()) return written;
  if (others.empty()) return unwritten;
  throw std::runtime_error(
      fmt::format("it has no data saved by `etcd-entrypoint snapshot`, but other files, such as {}; name the one to "
                  "restore in etcd.restore.snapshot, or move them away",
                  printable(others.front().name)));
}

}  // namespace entrypoint
