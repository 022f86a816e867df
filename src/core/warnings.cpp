#include "core/warnings.h"

#include "core/space.h"

namespace entrypoint {

void warn_of_member(const MemberHealth& member, const Peer& peer, Health& health) {
  const Text name = member.entry.label();
  const Metrics& metrics = peer.heard.metrics;
  const auto note = [&](const char* code, const Reason& message, const Reason& command = {}) {
    health.notes.push_back({code, message, command, member.entry.id});
  };
  if (member.db_size >= worth_defragmenting && member.db_size_in_use && member.db_size_in_use < peer.status.db_size / 2)
    note("fragmented", why::finding_fragmented(name), why::type_defrag());
  if (is_near_quota(peer))
    note("near_quota", why::finding_near_quota(name, peer.status.db_size, metrics.quota), why::type_compact());
  if (metrics.fsync_p99 > slow_fsync && metrics.slow_fsyncs >= slow_fsyncs_to_tell)
    note("slow_disk", why::finding_slow_disk(name, static_cast<Count>(metrics.fsync_p99 / 1ms)));
  if (member.lag > lag_to_tell) note("lagging", why::finding_lag(name, member.lag.value_or(0)));
}

void warn_of_pod(const Vitals& vitals, Health& health) {
  const Id own = health.own_member;
  const Reason prune = health.has_quorum && !vitals.set_aside.empty() ? why::type_prune() : Reason{};
  for (const auto& [path, bytes] : vitals.set_aside)
    health.notes.push_back({"set_aside", why::finding_set_aside(bytes, path), prune});
  if (!vitals.set_aside_problem.empty())
    health.notes.push_back({"set_aside_unknown", why::quoted(vitals.set_aside_problem)});

  // A repair and a defragmentation each write a second copy.
  const MemberHealth* member = first_that(health.members, [&](const auto& one) { return one.entry.id == own; });
  const std::uint64_t copy = (member == nullptr ? 0 : member->db_size.value_or(0)) + 2 * wal_file_size;
  if (vitals.volume_size != 0 && vitals.volume_free < std::max(copy, vitals.volume_size / 100 * volume_low_percent))
    health.notes.push_back(
        {"volume_near_full", why::finding_volume_low(vitals.volume_free, vitals.volume_size), prune, own});

  for (const Certificate& certificate : vitals.certificates) {
    if (certificate.left > certificate_notice) continue;
    const Reason end =
        certificate.left < 0ms ? why::has_expired() : why::expires_in(static_cast<Count>(certificate.left / 24h) + 1);
    health.notes.push_back({"certificate_expires", why::finding_certificate(certificate.path, end)});
  }
  for (const Repair& repair : vitals.repairs) {
    if (repair.age > lately) continue;
    const Reason advice = replaces_data(repair.kind) ? why::check_the_disk() : why::nothing_is_needed();
    const Reason finding = why::finding_repaired(static_cast<Count>(repair.age / 1min), repair.detail, advice);
    health.notes.push_back({"repaired", finding, {}, own});
  }
}

}  // namespace entrypoint
