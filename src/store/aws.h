// What S3 takes and gives, apart from the requests themselves: the settings, from the variables and files that AWS's
// own tools read, and the formats of its URLs and replies. No metadata service is ever asked.
#pragma once

#include <pugixml.hpp>

#include "core/model.h"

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

// For a query; and for a path, which keeps its slashes.
std::string url_encoded(const std::string& text);
std::string encoded_path(const std::string& key);

// Empty unless the text is one well-formed document.
pugi::xml_document parse_xml(const std::string& text);

// Of the first element of this name. An error is worth reading even from a broken document.
std::string xml_text(const std::string& xml, std::string_view name);

// Adds one page of a listing to `files`, named by what follows `start` in their keys, and returns the token for the
// next page, if any. Throws on anything else, which must not pass for an empty listing.
std::string read_listing(const std::string& page, const std::string& start, std::vector<StoredFile>& files);

}  // namespace entrypoint
