// Reads a bbolt file, as etcd's database and its snapshots are. It takes no lock and changes nothing.
#pragma once

#include <map>

#include "os/files.h"

namespace entrypoint {

// Every function throws on a file that is damaged, or that a running etcd has overwritten meanwhile.
class BoltFile {
 public:
  explicit BoltFile(const Path& path);

  // Keys and values of a top-level bucket, of whole pages until there are `enough`. Empty if there is no such bucket.
  std::map<std::string, std::string> read_bucket(const std::string& name, std::size_t enough) const;

 private:
  using Entries = std::map<std::string, std::string>;
  std::string read_bytes(std::uint64_t offset, std::uint64_t size) const;
  std::string read_page(std::uint64_t number) const;
  Entries read_tree(std::string root, std::size_t enough) const;

  Descriptor file_;
  std::uint64_t page_size_ = 0;
  Entries buckets_;
};

}  // namespace entrypoint
