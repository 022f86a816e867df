#include "etcd/auth.h"

#include <nlohmann/json.hpp>

namespace entrypoint {
namespace {

using nlohmann::json;

// False if etcd refuses with one of the `expected` texts.
bool succeeds(Api& api, const Contact& contact, const std::string& path, const json& body,
              std::initializer_list<std::string_view> expected = {}) {
  try {
    api.call(contact, {.path = "/auth/" + path,
                       .body = body.dump(-1, ' ', false, json::error_handler_t::replace),
                       .needs_leader = true});
    return true;
  } catch (const std::runtime_error& error) {
    for (const std::string_view text : expected) {
      if (std::string_view(error.what()).find(text) != std::string_view::npos) return false;
    }
    throw;
  }
}

}  // namespace

// A login as nobody tells on every release, and costs etcd no password hashing.
bool auth_is_on(Api& api, const Contact& contact) {
  try {
    return succeeds(api, contact, "authenticate", {{"name", ""}}, {"authentication is not enabled"});
  } catch (const std::runtime_error& error) {
    if (!is_refused_login(error.what())) throw;
    return true;
  }
}

void switch_auth_on(Api& api, const Contact& contact, const std::string& password) {
  if (password.empty()) throw std::runtime_error("etcd.auth.password_file is empty");
  const json root{{"name", "root"}, {"password", password}};
  // Left with another password, an existing root user would lock us out.
  if (!succeeds(api, contact, "user/add", root, {"already exists"})) succeeds(api, contact, "user/changepw", root);
  succeeds(api, contact, "role/add", {{"name", "root"}}, {"already exists"});
  succeeds(api, contact, "user/grant", {{"user", "root"}, {"role", "root"}});
  succeeds(api, contact, "enable", json::object());
}

}  // namespace entrypoint
