#include "disk/data_directory.h"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "disk/database.h"
#include "disk/own_files.h"
#include "disk/wal.h"

namespace entrypoint {
namespace {

constexpr const char* first_wal_file = "0000000000000000-0000000000000000.wal";
constexpr const char* request_file = "entrypoint.request";
constexpr const char* failure_file = "entrypoint.failed-recovery";

// etcd renames and purges files as it goes.
bool holds_anything(const Path& directory) {
  std::error_code error;
  const bool empty = fs::is_empty(directory, error);
  if (error && !is_missing(std::system_error(error))) throw fs::filesystem_error("cannot read", directory, error);
  return !error && !empty;
}

std::string read_own_file(const Path& path) { return read_file_if_any(path, small_file_limit); }

// Of the oldest file that is still there when it is opened. Content::nothing if there is none.
Disk read_wal(const Path& directory) {
  const std::vector<Path> files = wal_files(directory);
  for (const Path& path : files) {
    std::ifstream file(path, std::ios::binary);
    if (!file && errno == ENOENT && path != files.back() && !fs::is_symlink(path)) continue;
    if (!file) checked(-1, path.string());
    Disk disk = read_wal_head(file, path.filename() == first_wal_file);
    if (disk.content == Content::unreadable) disk.problem = path.string() + ": " + disk.problem;
    disk.garbled = disk.content == Content::unreadable && !file.bad();
    return disk;
  }
  return {};
}

}  // namespace

DataDirectory::DataDirectory(const Path& data_dir, const Path& wal_dir)
    : data_dir_(without_final_slash(data_dir)),
      wal_dir_(wal_dir.empty() ? data_dir_ / "member" / "wal" : without_final_slash(wal_dir)) {}

Disk DataDirectory::read_content() const {
  if (fs::exists(beside_wal(".staged"))) return {.content = Content::staged};
  if (Disk disk = read_wal(wal_dir_); disk.content != Content::nothing) return disk;
  if (const Path usual = data_dir_ / "member" / "wal"; usual != wal_dir_ && !wal_files(usual).empty()) {
    return {.content = Content::unreadable,
            .problem = fmt::format("it is in {}, but wal-dir is {}; move it there", usual.string(), wal_dir_.string())};
  }
  const bool leftovers = holds_anything(wal_dir_) || holds_anything(snap_dir()) || fs::exists(beside_wal(".tmp"));
  return {.content = leftovers ? Content::leftovers : Content::nothing};
}

void DataDirectory::read_request(Disk& disk) const {
  std::istringstream words(read_own_file(wal_dir_ / request_file));
  std::string first;
  words >> first;
  disk.survivors.assign(std::istream_iterator<std::string>(words), {});
  disk.recovery_failed = fs::exists(wal_dir_ / failure_file);
  if (first == "rejoin" || first == "recover" || first == "recover-database") {
    disk.gives_up_data = first == "recover-database";
    disk.request = first == "rejoin" ? Request::rejoin : Request::recover;
  } else if (fs::exists(beside_wal(".found-alone"))) {
    disk.request = Request::found_alone;
    disk.gives_up_data = read_own_file(beside_wal(".found-alone")) == "yes";
  }
}

Reason DataDirectory::find_remains() const {
  if (holds_data(database_file())) return why::a_database_without_wal(database_file());
  const Path home = data_dir_ / "set-aside";
  if (!fs::is_directory(home)) return {};
  for (const auto& entry : fs::directory_iterator(home))
    if (holds_data(DataDirectory(entry.path(), {}).database_file())) return why::data_set_aside(home);
  return {};
}

Disk DataDirectory::read() {
  Disk disk;
  try {
    read_request(disk);  // first, since `rejoin` is for what cannot be read
    const Disk wal = read_content();
    std::tie(disk.content, disk.member_id, disk.cluster_id, disk.problem, disk.garbled) =
        std::tie(wal.content, wal.member_id, wal.cluster_id, wal.problem, wal.garbled);
    if (const std::string text = read_own_file(beside_wal(".ticket")); !text.empty()) disk.ticket = parse_ticket(text);
    disk.database = read_database(database_file());
    if (disk.blank()) disk.remains = find_remains();
    if (const std::string text = disk.has_data() ? read_own_file(beside_wal(".last-start")) : ""; !text.empty())
      if (auto start = parse_last_start(text); start && start->member_id == disk.member_id) disk.last_start = start;
    if (disk.has_data()) disk.last_attempt = read_attempt();
  } catch (const std::runtime_error& error) {
    disk.content = Content::unreadable;
    disk.problem = error.what();
    disk.garbled = false;
    const auto* cause = dynamic_cast<const std::system_error*>(&error);
    disk.denied = cause != nullptr && cause->code() == std::errc::permission_denied;
  }
  return disk;
}

void DataDirectory::store_last_start(const LastStart& start) {
  make_directories(wal_dir_.parent_path());
  const Path draft = draft_of(beside_wal(".last-start"));
  write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC), encode_last_start(start), draft);
  fs::rename(draft, beside_wal(".last-start"));
}

void DataDirectory::prepare_to_join() {
  // A quota, or a file system that has turned read-only, shows only in a write.
  make_directories(wal_dir_.parent_path());
  const Path draft = draft_of(beside_wal(".ticket"));
  write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC), "\n", draft);
  fs::remove(draft);
}

void DataDirectory::store_ticket(const Ticket& ticket) {
  make_directories(wal_dir_.parent_path());
  write_durably(beside_wal(".ticket"), encode_ticket(ticket) + "\n");
}

void DataDirectory::spend_ticket() {
  remove_durably(beside_wal(".found-alone"));
  remove_durably(beside_wal(".ticket"));
}

// A request about data lies among the WAL's files, so the one rename that sets them aside also consumes it.
void DataDirectory::store_request(const SubmitRequest& asked) {
  // Or `run` could not read what `sudo` leaves it. A blank volume itself may be root's, but the lock is `run`'s.
  const AsOwnerOf run(nearest_existing(fs::exists(wal_dir_.parent_path()) ? wal_dir_ : lock_file()));
  if (asked.request != Request::found_alone) {
    make_directories(wal_dir_);
    std::string text = asked.request == Request::rejoin ? "rejoin"
                       : asked.gives_up_data            ? "recover-database"
                                                        : "recover";
    for (const std::string& url : asked.survivors) text += "\n" + url;
    return write_durably(wal_dir_ / request_file, text);
  }
  make_directories(wal_dir_.parent_path());
  write_durably(beside_wal(".found-alone"), asked.gives_up_data ? "yes" : "");
}

void DataDirectory::drop_request() {
  for (const Path& file : {wal_dir_ / request_file, wal_dir_ / failure_file, beside_wal(".found-alone")})
    remove_durably(file);
}

void DataDirectory::fail_recovery() { rename_durably(wal_dir_ / request_file, wal_dir_ / failure_file); }

std::string DataDirectory::set_aside() {
  // First, or a crash would leave a blank disk with the ticket of a member entry that has voted.
  if (!read().blank()) spend_ticket();

  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::time(nullptr)));
  Path target = data_dir_ / "set-aside" / time;
  for (int repeat = 2; fs::exists(target); ++repeat) target.replace_filename(fmt::format("{}-{}", time, repeat));
  make_directories(target / "member");

  // The WAL goes first: a database without a WAL is a leftover, while etcd would start on a WAL without a database.
  for (const Path& part : {data_dir_ / "member" / "wal", wal_dir_, snap_dir(), beside_wal(".tmp")}) {
    if (!fs::exists(part)) continue;
    // A WAL directory of its own may be on another file system.
    const Path moved = is_at_home(part) ? target / "member" / part.filename()
                                        : Path(part.string() + ".set-aside-" + target.filename().string());
    rename_durably(part, moved);
    remove_durably(moved / request_file);  // or it would act again if the data were put back
  }
  return target;
}

void DataDirectory::stage(const Path& member, LastStart maker) {
  const Path wal = beside_wal(".staging");
  for (const Path& part : {wal, staged_snap_dir()}) {
    fs::remove_all(part);  // of an attempt that was killed
    make_directories(part.parent_path());
  }
  if (is_at_home(wal)) {
    fs::rename(member / "wal", wal);
  } else {
    fs::copy(member / "wal", wal);
  }
  rename_durably(member / "snap", staged_snap_dir());
  for (const Path& part : {wal, staged_snap_dir()}) {
    for (const auto& file : fs::directory_iterator(part)) sync_to_disk(file);
    sync_to_disk(part);
  }
  maker.member_id = read_wal(wal).member_id;
  store_last_start(maker);
  rename_durably(wal, beside_wal(".staged"));
}

void DataDirectory::install_staged() {
  spend_ticket();
  fs::remove(beside_wal(".attempt"));   // it was on other data
  if (fs::exists(staged_snap_dir())) {  // else the database in place is the new one already
    if (fs::exists(wal_dir_) || fs::exists(snap_dir())) set_aside();
    rename_durably(staged_snap_dir(), snap_dir());
  }
  rename_durably(beside_wal(".staged"), wal_dir_);
}

}  // namespace entrypoint
