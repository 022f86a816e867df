#include "sim/world.h"

#include <algorithm>

namespace sim {

World::World(std::uint64_t seed, Tally& tally, std::string* trace) : random(seed), tally_(tally), trace_(trace) {
  timers.fill(never);
  for (int ordinal = 0; ordinal < ordinals; ++ordinal) pods[ordinal].ordinal = ordinal;
}

World::~World() {
  for (Pod& pod : pods) {
    for (Process& process : pod.processes) process.fiber.reset();
  }
}

void World::check(const char* promise, bool holds, bool can_be_judged) {
  count(can_be_judged ? judged : skipped, promise);
  if (can_be_judged && !holds) throw Broken{promise};
}

void World::harm(const char* what) {
  ++harms;
  count(event, what);
  note(nullptr, "{}", what);
}

void World::stir() {
  changed = now;
  for (Pod& pod : pods) {
    if (!pod.exists()) continue;
    const auto hasten = [&](int actor, Time low, Time high) {
      if (Time& time = timer(pod, actor); time > now + high) time = now + random.between(low, high);
    };
    if (pod.etcd.up()) hasten(etcd, 1, 20);
    for (int command = 0; command < commands; ++command) {
      const Process& process = pod.processes[command];
      if (!process.is_asleep) continue;
      hasten(command, 10, second);
      timer(pod, command) = std::max(timer(pod, command), process.earliest);
    }
  }
}

int World::size_at(Time time) const {
  return std::find_if(sizes.rbegin(), sizes.rend() - 1, [&](const auto& size) { return size.first <= time; })->second;
}

Time World::for_up_to(Time longest) { return wear_offs.emplace_back(now + random.up_to(longest)); }

void World::write_note(const Pod* pod, const std::string& text) {
  const std::string who = pod == nullptr ? "" : pod->member().name + (pod == &pods[twin] ? "'" : "");
  *trace_ += fmt::format("{:4}.{:03} {:7} {}\n", now / second, now % second, who, text);
}

}  // namespace sim
