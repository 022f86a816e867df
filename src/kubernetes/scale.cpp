#include "kubernetes/scale.h"

#include <fmt/format.h>

#include "etcd/api.h"
#include "etcd/json.h"
#include "os/process.h"

namespace entrypoint {

std::size_t read_scale(const Settings& settings) {
  const Path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  const std::string host = environment_variable("KUBERNETES_SERVICE_HOST");
  const auto port = static_cast<int>(parse_number(environment_variable("KUBERNETES_SERVICE_PORT")).value_or(0));
  if (host.empty() || port == 0)
    throw std::runtime_error("KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set");

  const HttpReply reply =
      fetch({.url = fmt::format("{}/apis/apps/v1/namespaces/{}/statefulsets/{}/scale", make_url(true, host, port),
                                settings.kubernetes_namespace, settings.statefulset),
             .headers = {"Authorization: Bearer " + read_secret(account / "token")},
             .tls = {.ca = account / "ca.crt"}},
            size_deadline);
  if (!reply.ok()) throw std::runtime_error("the Kubernetes API: " + problem_of(reply).text);
  const auto size =
      read_json(reply.body, [](const nlohmann::json& scale) { return number_at(scale.at("spec"), "replicas"); });
  if (!size || *size > member_limit) {
    throw std::runtime_error(fmt::format("the Kubernetes API gave no size from 0 to {}", member_limit));
  }
  return *size;
}

}  // namespace entrypoint
