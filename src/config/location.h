// The location of a snapshot store: a path, or s3://bucket/prefix.
#pragma once

#include <string>
#include <string_view>

namespace entrypoint {

inline bool is_s3(std::string_view location) { return location.starts_with("s3://"); }

struct S3Location {
  std::string bucket;
  std::string key;  // without a slash at either end
};
S3Location parse_s3_location(std::string_view location);

// Why it is neither, or an empty text.
std::string location_problem(std::string_view location);

}  // namespace entrypoint
