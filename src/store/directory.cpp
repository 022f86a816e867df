// A store on a file system. A draft is a hidden file, locked for as long as its writer lives.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/files.h"
#include "store/store.h"

namespace entrypoint {
namespace {

constexpr const char* draft_suffix = ".partial";
constexpr std::size_t writeback_size = 4 << 20;

class FileDraft : public Draft {
 public:
  explicit FileDraft(const Path& target)
      : target_(target),
        path_(target.parent_path() / ("." + target.filename().string() + draft_suffix)),
        file_(open_file(path_, O_WRONLY | O_CREAT | O_EXCL)) {
    ::flock(file_.get(), LOCK_EX);
  }
  ~FileDraft() override { ::unlink(path_.c_str()); }

  void append(std::string_view bytes) override {
    write_all(file_, bytes, path_);
    size_ += bytes.size();
    if ((unwritten_ += bytes.size()) < writeback_size) return;
    // The disk works while the stream goes on, and little is left for the fsync.
    ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unwritten_ = 0;
  }

  void publish() override {
    checked(::fsync(file_.get()), "cannot write " + path_.string());
    require_full_size(path_);  // so that a short file never gets a snapshot's name
    rename_durably(path_, target_);
    require_full_size(target_);  // on a mounted bucket, a rename is a copy
  }

 private:
  void require_full_size(const Path& path) const {
    if (const std::string problem = size_problem(size_, fs::file_size(path)); !problem.empty())
      throw std::runtime_error(target_.string() + " is not saved: " + problem);
  }

  Path target_;
  Path path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::size_t unwritten_ = 0;
};

StoredFile stored(const Path& path, std::string name) {
  return {std::move(name), fs::file_size(path), std::to_string(fs::last_write_time(path).time_since_epoch().count())};
}

class Directory : public Store {
 public:
  explicit Directory(Path path) : path_(std::move(path)) {}

  std::vector<StoredFile> list() override {
    std::error_code error;
    fs::directory_iterator entries(path_, error);
    if (error) throw std::system_error(error, "cannot list " + path_.string());
    std::vector<StoredFile> files;
    for (const auto& entry : entries) {
      // It may be a snapshot on a volume that is not mounted.
      if (!entry.exists() && entry.is_symlink())
        throw std::runtime_error(entry.path().string() + " is a link to nothing");
      if (entry.is_regular_file()) files.push_back(stored(entry, entry.path().filename()));
    }
    return files;
  }

  std::optional<StoredFile> as_file() override {
    return fs::is_regular_file(path_) ? std::optional(stored(path_, "")) : std::nullopt;
  }

  std::unique_ptr<Draft> draft(const std::string& name) override {
    discard_dead_drafts();  // first, since they may be what fills the disk
    return std::make_unique<FileDraft>(path_ / name);
  }

  void remove(const std::string& name) override { remove_durably(path_ / name); }

  Path fetch(const std::string& name, const Path& /*copy*/) override { return name.empty() ? path_ : path_ / name; }

 private:
  void discard_dead_drafts() const {
    for (const Path& path : std::vector<Path>(fs::directory_iterator(path_), {})) {
      const std::string stem = path.stem();
      if (path.extension() != draft_suffix || !stem.starts_with('.') || !parse_label(stem.substr(1))) continue;
      const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
      if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) ::unlink(path.c_str());
    }
  }

  Path path_;
};

}  // namespace

std::unique_ptr<Store> open_directory(const Path& path) { return std::make_unique<Directory>(path); }

}  // namespace entrypoint
