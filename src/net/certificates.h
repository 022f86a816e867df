// Loads PEM files, and names the one that is wrong.
#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>

namespace entrypoint {

using TlsIdentity = std::shared_ptr<SSL_CTX>;

// Throws BadInput unless the files are a PEM certificate and its key.
TlsIdentity load_identity(const std::string& cert, const std::string& key);
// Likewise, and unless the certificate allows a client to use it.
void check_client_identity(const std::string& cert, const std::string& key);
// Empty if the certificate has none.
std::string common_name_of(const std::string& cert, const std::string& key);
// When the first of a file's certificates ends, or for a bundle of CAs the last, in Unix seconds. Zero if it has none.
std::uint64_t expiry_of(const std::string& file, bool is_bundle);
// Throws BadInput unless the file holds PEM certificates.
void check_authority(const std::string& ca);

}  // namespace entrypoint
