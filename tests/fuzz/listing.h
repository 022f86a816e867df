#pragma once

#include <algorithm>

#include "fuzz/property.h"
#include "store/aws.h"
#include "store/catalog.h"

namespace entrypoint::fuzz {

// Pruning takes only our own files of the same cluster, and never the one just saved.
inline void check_pruning(const std::vector<StoredFile>& files) {
  std::vector<Label> earlier = labels_of(files);
  earlier.erase(std::unique(earlier.begin(), earlier.end()), earlier.end());
  if (earlier.empty()) return;
  const Label saved = earlier.back();
  earlier.pop_back();
  for (const Label& label : to_prune(earlier, saved, 1)) {
    PROPERTY(std::ranges::find(files, label.name(), &StoredFile::name) != files.end());
    PROPERTY(label < saved && label.cluster_id == saved.cluster_id && label.revision <= saved.revision);
  }
}

// An S3 listing, and what is made of the names in it.
inline void check_listing(std::string_view input) {
  std::vector<StoredFile> files;
  for (const std::string_view entry : xml_elements(input, "Contents")) {
    files.push_back({.name = xml_text(entry, "Key")});
    PROPERTY(files.back().name.size() <= entry.size());
  }
  const std::string query = url_encoded(xml_text(input, "NextContinuationToken"));
  PROPERTY(is_one_plain_line(query) && query.find_first_of("&=?#/+ ") == std::string::npos);
  check_pruning(files);
  for (const StoredFile& file : to_restore(files)) PROPERTY(parse_label(file.name).has_value());
}

}  // namespace entrypoint::fuzz
