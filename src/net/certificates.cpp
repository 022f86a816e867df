#include "net/certificates.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>

#include "os/files.h"

namespace entrypoint {
namespace {

void require(int result, const std::string& file, const char* expected) {
  if (result == 1) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw BadInput(fmt::format("{}: expected {} ({})", file, expected, reason == nullptr ? "unreadable" : reason));
}

}  // namespace

TlsIdentity load_identity(const std::string& cert, const std::string& key) {
  TlsIdentity context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });  // never prompt
  SSL_CTX_set_num_tickets(context.get(), 0);
  require(SSL_CTX_use_certificate_chain_file(context.get(), cert.c_str()), cert, "a PEM certificate");
  require(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM), key, "the certificate's PEM key");
  require(SSL_CTX_check_private_key(context.get()), key, "the certificate's PEM key");
  return context;
}

void check_client_identity(const std::string& cert, const std::string& key) {
  const TlsIdentity identity = load_identity(cert, key);
  if ((X509_get_extended_key_usage(SSL_CTX_get0_certificate(identity.get())) & (XKU_SSL_CLIENT | XKU_ANYEKU)) == 0)
    throw BadInput(cert + ": expected a certificate whose key usage allows clientAuth, since we call etcd with it");
}

std::string common_name_of(const std::string& cert, const std::string& key) {
  const TlsIdentity identity = load_identity(cert, key);
  const X509_NAME* subject = X509_get_subject_name(SSL_CTX_get0_certificate(identity.get()));
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(subject, NID_commonName, name.data(), name.size());
  return name.data();
}

std::uint64_t expiry_of(const std::string& file, bool is_bundle) {
  const std::unique_ptr<BIO, void (*)(BIO*)> pem(BIO_new_file(file.c_str(), "r"), BIO_free_all);
  std::set<std::uint64_t> ends;
  while (X509* certificate = pem ? PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr) : nullptr) {
    if (std::tm end{}; ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) == 1)
      ends.insert(static_cast<std::uint64_t>(std::max<std::time_t>(::timegm(&end), 1)));
    X509_free(certificate);
  }
  ERR_clear_error();
  return ends.empty() ? 0 : is_bundle ? *ends.rbegin() : *ends.begin();
}

void check_authority(const std::string& ca) {
  const std::unique_ptr<X509_STORE, void (*)(X509_STORE*)> store(X509_STORE_new(), X509_STORE_free);
  require(X509_STORE_load_file(store.get(), ca.c_str()), ca, "PEM certificates");
}

}  // namespace entrypoint
