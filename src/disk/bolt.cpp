#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "disk/database.h"

namespace entrypoint {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t;

constexpr std::size_t header_size = 16;  // of a page, of each element after it, and of a bucket
constexpr std::size_t meta_size = 80;
constexpr uint16_t branch_page = 1;
constexpr uint16_t leaf_page = 2;
constexpr uint64_t page_limit = 64 << 20;
constexpr std::size_t visit_limit = 4096;  // ends a cycle of pages

void require(bool condition) {
  if (!condition) throw std::runtime_error("the database is damaged");
}

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  require(offset <= bytes.size() && size <= bytes.size() - offset);
  return bytes.substr(offset, size);
}

// bbolt stores numbers as the machine does.
template <typename Number>
Number number_in(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, slice(bytes, offset, sizeof number).data(), sizeof number);
  return number;
}

struct Meta {
  uint64_t page_size = 0;
  uint64_t root = 0;
  uint64_t transaction = 0;
};

// Nothing unless its FNV-1a checksum holds.
std::optional<Meta> parse_meta(std::string_view page) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : slice(page, header_size, 56)) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  if (number_in<uint32_t>(page, 16) != 0xed0cdaed || number_in<uint64_t>(page, 72) != hash) return std::nullopt;
  return Meta{number_in<uint32_t>(page, 24), number_in<uint64_t>(page, 32), number_in<uint64_t>(page, 64)};
}

}  // namespace

// Transactions write the two meta pages in turn.
BoltFile::BoltFile(const Path& path) : file_(open_file(path, O_RDONLY)) {
  auto meta = parse_meta(read_bytes(0, meta_size));
  const auto second =
      parse_meta(read_bytes(meta ? meta->page_size : static_cast<uint64_t>(::getpagesize()), meta_size));
  if (second && (!meta || second->transaction > meta->transaction)) meta = second;
  require(meta.has_value());
  page_size_ = meta.value_or(Meta{}).page_size;
  require(page_size_ >= meta_size);
  buckets_ = read_tree(read_page(meta.value_or(Meta{}).root), visit_limit);
}

std::string BoltFile::read_bytes(uint64_t offset, uint64_t size) const {
  require(size <= page_limit);
  std::string bytes(size, '\0');
  require(::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset)) == std::ssize(bytes));
  return bytes;
}

std::string BoltFile::read_page(uint64_t number) const {
  const std::string header = read_bytes(number * page_size_, header_size);
  require(number_in<uint64_t>(header, 0) == number);
  const uint64_t overflow = number_in<uint32_t>(header, 12);
  return read_bytes(number * page_size_, (overflow + 1) * page_size_);
}

// Reading more than `page_count` pages means a cycle of them.
void BoltFile::walk(std::string root, std::size_t page_count, const Visit& visit,
                    const std::function<bool()>& enough) const {
  std::vector<uint64_t> pending;
  std::string page = std::move(root);
  for (std::size_t visits = 0;; ++visits) {
    const auto kind = number_in<uint16_t>(page, 8);
    const std::size_t count = number_in<uint16_t>(page, 10);
    require((kind == branch_page || kind == leaf_page) && visits < page_count);
    for (std::size_t i = 1; kind == branch_page && i <= count; ++i)
      pending.push_back(number_in<uint64_t>(page, i * header_size + 8));
    for (std::size_t i = count; kind == leaf_page && i > 0; --i) {
      const std::size_t element = i * header_size;
      const std::size_t key = element + number_in<uint32_t>(page, element + 4);
      const std::size_t key_size = number_in<uint32_t>(page, element + 8);
      visit(slice(page, key, key_size), slice(page, key + key_size, number_in<uint32_t>(page, element + 12)));
    }
    if (pending.empty() || enough()) return;
    page = read_page(pending.back());
    pending.pop_back();
  }
}

BoltFile::Entries BoltFile::read_tree(std::string root, std::size_t enough) const {
  Entries entries;
  const auto keep = [&](std::string_view key, std::string_view value) { entries.emplace(key, value); };
  walk(std::move(root), visit_limit, keep, [&] { return entries.size() >= enough; });
  return entries;
}

// A small bucket has its one page inline.
std::string BoltFile::root_of(const std::string& bucket) const {
  const std::string& header = buckets_.at(bucket);
  require(header.size() >= header_size);
  const auto root = number_in<uint64_t>(header, 0);
  return root == 0 ? header.substr(header_size) : read_page(root);
}

BoltFile::Entries BoltFile::read_bucket(const std::string& name, std::size_t enough) const {
  return buckets_.contains(name) ? read_tree(root_of(name), enough) : Entries();
}

void BoltFile::visit_bucket(const std::string& name, const Visit& visit) const {
  const auto size = static_cast<uint64_t>(checked(::lseek(file_.get(), 0, SEEK_END), "the database"));
  walk(root_of(name), size / page_size_, visit, [] { return false; });
}

Texts BoltFile::bucket_names() const {
  Texts names;
  for (const auto& [name, header] : buckets_) names.push_back(name);
  return names;
}

}  // namespace entrypoint
