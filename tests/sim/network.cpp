#include "sim/network.h"

#include <algorithm>

namespace sim {
namespace {

constexpr Time dns_cache = 30 * second;

bool dials(const World& world, const Pod& from, const Pod& to) {
  const Line* line = from.etcd.view->find(to.etcd.id);
  if (line == nullptr) return false;
  if (!is_name(line->host)) return line->host == host_at(to.address);
  // A connection outlasts its DNS record.
  const DnsRecord& record = world.dns[line->host];
  return record.address != to.address || record.stale_until <= world.now;
}

}  // namespace

void publish(World& world, int ordinal, int address) {
  DnsRecord& record = world.dns[ordinal];
  if (record.stale_until <= world.now && world.setting.stale_dns && !world.calm && world.random.one_in(2)) {
    record.stale = record.address;
    record.stale_until = world.for_up_to(dns_cache - 1);
    world.note(&world.pods[ordinal], "has a stale DNS record for {} ms", record.stale_until - world.now);
  }
  record.address = address;
}

void attach(World& world, Pod& pod) {
  int address = pod.ordinal;
  if (world.setting.sizing != Setting::Sizing::members && pod.ordinal != outsider) {
    do {
      const DnsRecord& record = world.dns[world.random.below(most_members)];
      address = record.stale_until > world.now && world.random.one_in(2) ? record.stale : world.random.below(addresses);
    } while (address == nowhere || address == outsider || pod_at(world, address) != nullptr);
  }
  pod.address = address;
  world.strangers[address] = Stranger::nobody;
  publish(world, pod.ordinal, address);
}

void detach(World& world, Pod& pod) {
  if (world.setting.sizing != Setting::Sizing::members) {
    if (world.dns[pod.ordinal].address == pod.address) publish(world, pod.ordinal, nowhere);
    world.strangers[pod.address] = static_cast<Stranger>(world.random.below(4));
  }
  pod.address = nowhere;
}

int look_up(World& world, int ordinal) {
  if (world.dns_down_until > world.now) return nowhere;
  const DnsRecord& record = world.dns[ordinal];
  return record.stale_until > world.now && !world.random.one_in(4) ? record.stale : record.address;
}

int resolve(World& world, const Pod& from, Host host) {
  if (is_former(host)) return nowhere;
  if (!is_name(host)) return host - host_at(0);
  return host == from.ordinal ? from.address : look_up(world, host);
}

Pod* pod_at(World& world, int address) {
  for (Pod& pod : world.pods) {
    if (pod.address == address && pod.exists()) return &pod;
  }
  return nullptr;
}

bool reaches(const World& world, const Pod& from, const Pod& to) {
  return (from.cut_off_until > world.now) == (to.cut_off_until > world.now) && to.frozen_until <= world.now;
}

bool linked(const World& world, const Pod& one, const Pod& other) {
  if (!one.etcd.up() || !other.etcd.up() || one.etcd.cluster != other.etcd.cluster) return false;
  if (&one == &other) return true;
  return one.volume.damage != Damage::lost_tail && other.volume.damage != Damage::lost_tail &&
         std::max({one.frozen_until, one.deaf_until, other.deaf_until}) <= world.now && reaches(world, one, other) &&
         (dials(world, one, other) || dials(world, other, one));
}

}  // namespace sim
