// The keys, as far as a repair depends on them: their size, their revisions, their hash, and the alarms about them.
#pragma once

#include "sim/world.h"

namespace sim {

const Keys& keys_of(const Database& database);
std::uint64_t file_size(const Database& database);
// As etcd tells it, which under NOSPACE does not see what a compaction has freed.
std::uint64_t size_in_use(const Database& database);
// Nothing for a revision that it does not have, or no longer.
std::optional<entrypoint::Hash> hash_of(const Pod& pod, std::uint64_t revision);

// Brings the database of a running etcd to this entry. A blank one gets its leader's, or replays the log.
void apply_keys(World& world, Pod& pod, int index);

// Each takes a working leader. Those that return false were refused under an alarm.
bool put(World& world, History& cluster, std::uint64_t live, std::uint64_t history);
bool delete_keys(World& world, History& cluster);
bool compact(World& world, History& cluster, std::uint64_t revision);
void raise_alarm(World& world, History& cluster, Id member, const char* alarm);
void clear_alarms(World& world, History& cluster, const entrypoint::RaisedAlarms& alarms);

// Of the voters whose volumes hold their data.
int voters_with(const World& world, const History& cluster, Id variant);
std::optional<Id> variant_of_majority(const World& world, const History& cluster);
bool keys_differ(const World& world, const History& cluster);

}  // namespace sim
