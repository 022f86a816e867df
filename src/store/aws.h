// Where an S3 location is and who we are there, from the variables and files that AWS's own tools read.
// No metadata service is ever asked.
#pragma once

#include <functional>
#include <string>

namespace entrypoint {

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

}  // namespace entrypoint
