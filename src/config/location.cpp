#include "config/location.h"

#include <fmt/core.h>

#include "os/text.h"

namespace entrypoint {

S3Location parse_s3_location(std::string_view location) {
  location.remove_prefix(std::string_view("s3://").size());
  const std::string bucket(location.substr(0, location.find('/')));
  return {bucket, trimmed(std::string(location.substr(bucket.size())), "/")};
}

std::string location_problem(std::string_view location) {
  constexpr const char* expected = "expected a path or s3://bucket/prefix";
  if (!is_s3(location)) {
    const bool mistyped = location.starts_with("s3:") || location.find("://") != std::string_view::npos;
    return mistyped ? fmt::format("{}; a server's URL goes in AWS_ENDPOINT_URL", expected) : "";
  }
  const auto [bucket, key] = parse_s3_location(location);
  if (!is_name(bucket, "-._")) return fmt::format("{}, with a bucket's name", expected);
  // A URL loses these, so a snapshot would land where no listing surveys.
  for (const char* part : {"/./", "/../", "//"}) {
    if (("/" + key + "/").find(part) != std::string::npos && !key.empty())
      return fmt::format("{}, without {}", expected, part);
  }
  return {};
}

}  // namespace entrypoint
