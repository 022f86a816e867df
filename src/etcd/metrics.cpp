// Reads a few of etcd's metrics from Prometheus' text format.

#include <fmt/format.h>

#include <charconv>

#include "etcd/replies.h"

namespace entrypoint {
namespace {

// Zero if there is none, or it is past what a double counts exactly.
double value_of(std::string_view body, std::string_view metric) {
  const std::string start = fmt::format("\n{} ", metric);
  const std::size_t at = body.find(start);
  double value = 0;
  if (at != std::string_view::npos) std::from_chars(body.data() + at + start.size(), body.data() + body.size(), value);
  return value >= -0x1p53 && value <= 0x1p53 ? value : 0;
}

std::uint64_t count_of(std::string_view body, std::string_view metric) {
  return static_cast<std::uint64_t>(std::max(value_of(body, metric), 0.0));
}

// The histogram's buckets double from 1 ms to 8 s.
void read_fsyncs(std::string_view body, Metrics& metrics) {
  const std::uint64_t all = count_of(body, "etcd_disk_wal_fsync_duration_seconds_count");
  const auto slower_than = [&](Duration time) {
    const double seconds = std::chrono::duration<double>(time).count();
    return all - std::min(all, count_of(body, fmt::format("etcd_disk_wal_fsync_duration_seconds_bucket{{le=\"{}\"}}",
                                                          seconds)));
  };
  if (all == 0) return;
  metrics.slow_fsyncs = slower_than(slow_fsync);
  metrics.fsync_p99 = 1ms;
  while (metrics.fsync_p99 < 8s && slower_than(metrics.fsync_p99) > all / 100) metrics.fsync_p99 *= 2;
}

}  // namespace

Metrics parse_metrics(std::string_view body) {
  constexpr std::string_view quota = "etcd_server_quota_backend_bytes";
  Metrics metrics{.log_length = std::max(count_of(body, "etcd_server_proposals_committed_total"),
                                         count_of(body, "etcd_server_proposals_applied_total")),
                  .quota = value_of(body, quota) < 0 ? no_quota : count_of(body, quota),
                  .compacted = count_of(body, "etcd_debugging_mvcc_compact_revision"),
                  .heap = count_of(body, "go_memstats_heap_alloc_bytes")};
  read_fsyncs(body, metrics);
  return metrics;
}

}  // namespace entrypoint
