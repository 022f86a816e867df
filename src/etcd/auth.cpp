#include <nlohmann/json.hpp>

#include "etcd/api.h"
#include "net/certificates.h"
#include "os/files.h"
#include "os/process.h"

namespace entrypoint {
namespace {

using nlohmann::json;

// False if it exists already.
bool change(Api& api, const Contact& contact, const std::string& path, const json& body) {
  try {
    api.call(contact, {.path = "/auth/" + path,
                       .body = body.dump(-1, ' ', false, json::error_handler_t::replace),
                       .needs_leader = true});
    return true;
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("already exists") == std::string_view::npos) throw;
    return false;
  }
}

std::string add_root(Api& api, const Contact& contact, const AuthSettings& auth) {
  const std::string password = read_secret(auth.password_file);
  if (password.empty()) throw std::runtime_error("etcd.auth.password_file is empty");
  const json root{{"name", "root"}, {"password", password}};
  // Left with another password, an existing root user would lock us out.
  if (!change(api, contact, "user/add", root)) change(api, contact, "user/changepw", root);
  return "root";
}

// etcd before 3.4 has no user without a password, so a new user gets one that nobody knows.
std::string add_common_name(Api& api, const Contact& contact, const TlsSettings& tls) {
  std::string name =
      tls.client_cert.empty() ? common_name_of(tls.cert, tls.key) : common_name_of(tls.client_cert, tls.client_key);
  if (name.empty()) {
    throw std::runtime_error(
        "our client certificate has no common name to log in with; give it one, or set etcd.auth.user");
  }
  for (const std::string& user : {std::string("root"), name})
    change(api, contact, "user/add", {{"name", user}, {"password", random_word() + random_word()}});
  return name;
}

}  // namespace

// etcd 3.1 checks a login even while auth is off, so there a read without one tells. On later releases that read may
// pass under our certificate's common name.
bool auth_is_on(Api& api, const Contact& contact) {
  const Call read{.path = "/kv/range", .body = R"({"key":"YQ=="})", .needs_leader = true, .anonymous = true};
  const Call nobody{.path = "/auth/authenticate", .needs_leader = true, .anonymous = true};
  try {
    api.call(contact, read);
    if (contact.version >= Version{3, 2, 0}) api.call(contact, nobody);
    return false;
  } catch (const Failure& error) {
    if (std::string_view(error.what()).ends_with("authentication is not enabled")) return false;
    if (error.cause != Cause::refused_login) throw;
    return true;
  }
}

std::string switch_auth_on(Api& api, const Contact& contact, const Settings& settings) {
  const std::string login =
      settings.auth.user.empty() ? add_common_name(api, contact, settings.tls) : add_root(api, contact, settings.auth);
  change(api, contact, "role/add", {{"name", "root"}});
  change(api, contact, "user/grant", {{"user", "root"}, {"role", "root"}});
  if (login != "root") change(api, contact, "user/grant", {{"user", login}, {"role", "root"}});
  change(api, contact, "enable", json::object());
  return login;
}

}  // namespace entrypoint
