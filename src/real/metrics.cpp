// The metrics of `reconcile` (docs/alerts.md), in Prometheus' text format.

#include <fmt/format.h>

#include "real/world.h"

namespace entrypoint {
namespace {

std::string label(const char* name, std::string_view value) {
  std::string escaped;
  for (const char letter : value)
    escaped += letter == '\n' ? "\\n" : letter == '"' || letter == '\\' ? Text{'\\', letter} : Text{letter};
  return fmt::format("{}=\"{}\"", name, escaped);
}

using Samples = std::map<std::string, std::uint64_t>;  // by their labels

std::string family(std::string_view name, const char* help, const Samples& samples) {
  std::string text = fmt::format("# HELP etcd_entrypoint_{0} {1}\n# TYPE etcd_entrypoint_{0} {2}\n", name, help,
                                 name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : samples)
    text += fmt::format("etcd_entrypoint_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  return text;
}

std::string metrics_text(const Vitals& vitals, const Samples& waits) {
  Samples repairs, last_repairs, expiries, set_aside, size, free;
  for (const char* kind : repair_names) repairs[label("kind", kind)] = 0;
  for (const Repair& repair : vitals.repairs) {
    repairs[label("kind", name_of(repair.kind))] = repair.count;
    last_repairs[label("kind", name_of(repair.kind))] = repair.time;
  }
  for (const Certificate& one : vitals.certificates) expiries[label("path", one.path)] = one.expires;
  if (vitals.set_aside_problem.empty()) set_aside[""] = 0;
  for (const auto& [path, bytes] : vitals.set_aside) set_aside[""] += bytes;
  if (vitals.volume_size != 0) std::tie(size[""], free[""]) = std::tie(vitals.volume_size, vitals.volume_free);
  return family("waiting_since_seconds", "Since when a command has waited, and what it waits for now.", waits) +
         family("repairs_total", "Repairs made unasked on this volume.", repairs) +
         family("last_repair_timestamp_seconds", "When the last such repair was made.", last_repairs) +
         family("set_aside_bytes", "Data that is set aside, until prune deletes it.", set_aside) +
         family("volume_size_bytes", "The size of the data directory's volume.", size) +
         family("volume_free_bytes", "What is free on that volume.", free) +
         family("certificate_expiry_timestamp_seconds", "When a certificate in the settings ends.", expiries);
}

}  // namespace

void RealWorld::publish_metrics(const Beacon& run, const std::string& waits_for) {
  waits_since_ = waits_for.empty()   ? 0
                 : waits_since_ != 0 ? waits_since_
                                     : static_cast<std::uint64_t>(std::time(nullptr));
  Samples waits;
  for (const auto& [command, reason, since] :
       {std::tuple("run", run.waits_for, run.waits_since), {"reconcile", waits_for, waits_since_}})
    if (!reason.empty()) waits[label("command", command) + "," + label("reason", reason)] = since;
  const std::string body = metrics_text(pod.vitals(), waits);
  std::string reply = fmt::format(
      "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
      body.size(), body);
  if (metrics_) return metrics_->set_reply(std::move(reply));
  metrics_.emplace(pod.command_line.listen_address(), pod.settings.reconcile_metrics_port, nullptr, std::move(reply));
}

}  // namespace entrypoint
