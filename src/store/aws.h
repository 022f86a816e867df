// Where an S3 location is and who we are there, from the variables and files that AWS's own tools read.
// No metadata service is ever asked.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace entrypoint {

struct S3Location {
  std::string bucket;
  std::string key;  // without a slash at either end
};
S3Location parse_s3_location(std::string_view location);

struct AwsSettings {
  std::string region;
  std::string endpoint;   // empty for AWS itself
  std::string ca_bundle;  // empty for the system's
  std::string key_id, secret, session_token;

  // Without a final slash.
  std::string bucket_url(const std::string& bucket) const;
};

// `variable` gives an empty text for one that is unset. Throws BadInput.
AwsSettings read_aws_settings(const std::function<std::string(const char*)>& variable);

// Percent-encodes all but what a signature leaves alone, and but for `kept`.
std::string url_encoded(std::string_view text, std::string_view kept = "");

// What is inside each <tag>…</tag>, as it stands; and the first of them as text, or an empty one.
std::vector<std::string_view> xml_elements(std::string_view xml, const std::string& tag);
std::string xml_text(std::string_view xml, const std::string& tag);

}  // namespace entrypoint
