#include "sim/seam.h"

#include "sim/kubelet.h"
#include "sim/process.h"

namespace sim {
namespace {

constexpr Time longest_stopwatch = 400 * second;
constexpr std::array uncommon_calls{"Host::list_snapshots",    "Network::call(ClearAlarms)", "Network::call(PadLog)",
                                    "Network::give_turn_back", "Volume::drop_request",       "Volume::measure_database",
                                    "Volume::note_snapshot"};

}  // namespace

void fail(entrypoint::Cause cause, const char* text) { throw entrypoint::Failure({cause, text}); }

void Seam::wait_until(Time time) {
  if (command == probe) return;
  world.timer(pod, command) = std::max(time, world.now);
  process.fiber->pause();
}

// A sleep may last longer than asked. While nothing changes only a stopwatch can end a wait, so the sleeps grow, and at
// last the process rests until World::stir() wakes it.
void Seam::sleep(entrypoint::Duration time) {
  const Time still = world.now - world.changed;
  const bool is_outdated = world.changed >= process.read_at || std::exchange(process.had_bad_luck, false);
  const Time pause = is_outdated ? world.random.up_to(2 * second) : 5 * second + 2 * still;
  process.earliest = world.now + time.count();
  process.is_asleep = true;
  const Time wake = !is_outdated && still > longest_stopwatch ? never : world.now + pause;
  wait_until(std::max(process.earliest, std::min(wake, process.deadline)));
  process.is_asleep = false;
}

void Seam::before(const char* name, Kind kind) {
  const bool changes = kind == change || kind == sure_change;
  if (command == probe) return world.check("a probe or a dry run changes nothing", !changes);
  if (world.setting.unlucky_calls) world.count(called, name);
  if (world.random.one_in(changes ? 2 : 16))
    wait_until(world.now + world.random.up_to(world.rough(12) ? 3 * second : 10));
  maybe_go_wrong(name, kind);
}

void Seam::after(const char* name, Kind kind) {
  if (command != probe && (kind == change || kind == sure_change)) maybe_go_wrong(name, kind);
}

void Seam::maybe_go_wrong(const char* name, Kind kind) {
  if (!world.setting.unlucky_calls || world.calm) return;
  // Few schedules get as far as these, so they go wrong more often.
  const std::string_view call = name;
  const bool is_rare = call.ends_with("_recovery") || call.starts_with("Host::prepare") || call.ends_with("_revision");
  const bool is_uncommon = std::ranges::count(uncommon_calls, call) > 0;
  const int odds = is_rare ? 2 : is_uncommon ? 4 : kind == read || kind == sure_read ? 100 : 16;
  if (!world.random.one_in(odds)) return;
  world.disturbed = world.now;
  process.had_bad_luck = true;
  if ((kind == read || kind == change) && world.random.one_in(2)) {
    world.count(failed_in, name);
    world.note(&pod, "{}: {} fails", name_of(command), name);
    fail(entrypoint::Cause::other, "an input/output error");
  }
  world.count(crashed_in, name);
  world.note(&pod, "{}: is killed in {}", name_of(command), name);
  const bool goes_alone = command == reconcile || (command == by_hand && world.random.one_in(2));
  goes_alone ? end_process(world, pod, command) : stop_container(world, pod);
  throw Killed{};
}

}  // namespace sim
