// The records of the last attempt to start, and of the repairs that were made (docs/formats.md).

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "disk/data_directory.h"
#include "etcd/json.h"
#include "os/text.h"
#include "words/wording.h"

namespace entrypoint {
namespace {

constexpr int repair_format = 3;

// A clock that was set back must not make a record count as new for years.
Duration age_of(std::time_t time) { return 1s * std::abs(std::time(nullptr) - time); }

}  // namespace

// Always of one length, and in place. It is not synced: losing it costs one more start.
void DataDirectory::store_attempt(std::uint64_t applied) {
  const Path path = beside_wal(".attempt");
  write_all(open_file(path, O_WRONLY | O_CREAT), fmt::format("{:020}\n", applied), path);
}

std::optional<Attempt> DataDirectory::read_attempt() const try {
  const Path path = beside_wal(".attempt");
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto applied = parse_number(trimmed(read_file(path, small_file_limit)));
  return applied ? std::optional(Attempt{*applied, age_of(status.st_mtime)}) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

std::vector<Repair> DataDirectory::read_repairs() {
  std::vector<Repair> repairs;
  for (std::size_t i = 0; i < repair_names.size(); ++i) try {
      const auto kind = static_cast<RepairKind>(i);
      const std::string text = read_file_if_any(repair_file(kind), small_file_limit);
      if (text.empty()) continue;
      const nlohmann::json record = parse_shallow(text);
      const std::uint64_t time = std::min<std::uint64_t>(number_at(record, "time"), 1ULL << 40U);
      repairs.push_back({kind, number_at(record, "count"), time, age_of(static_cast<std::time_t>(time)),
                         printable(record.value("detail", ""))});
    } catch (const std::exception&) {  // it is written anew with the next repair
    }
  return repairs;
}

void DataDirectory::store_repair(RepairKind kind, const Reason& detail) {
  const auto repairs = read_repairs();
  const Repair* last = first_with(repairs, kind, &Repair::kind);
  const nlohmann::json record{{"format", repair_format},
                              {"count", last == nullptr ? 1 : last->count + 1},
                              {"time", std::time(nullptr)},
                              {"detail", printable(say(detail))}};
  const AsOwnerOf run(lock_file());
  make_directories(repair_file(kind).parent_path());
  write_durably(repair_file(kind), record.dump() + "\n");
}

}  // namespace entrypoint
