#include "sim/schedule.h"

#include <algorithm>

#include "sim/beginning.h"
#include "sim/ending.h"
#include "sim/events.h"
#include "sim/faults.h"
#include "sim/scenes.h"

namespace sim {
namespace {

constexpr int most_faults = 10;
constexpr int most_events = 20'000;

class Schedule {
 public:
  explicit Schedule(World& world) : world_(world) {}

  void run() {
    const bool has_scene = world_.random.one_in(4);
    has_scene ? play_a_scene(world_) : begin_schedule(world_);
    const auto faults = choose_faults(world_);
    for (int left = has_scene ? world_.random.below(3) : 1 + world_.random.below(most_faults); left > 0; --left) {
      world_.random.one_in(3) ? wait_for_an_action() : pass_a_while();
      strike(faults);
    }
    pass_a_while();
    end_faults(world_);
    do {
      for (int events = 0; next_event(world_, never); ++events) {
        if (events == most_events) throw Broken{"the pods come to rest"};
      }
    } while (!judge_ending(world_));
  }

 private:
  // Counting events, not time, is what lets a fault hit the moment between two moves.
  void pass_a_while() {
    const Time until = world_.now + world_.random.up_to(100 * second);
    for (Time events = world_.random.up_to(300); events > 0; --events) {
      if (next_event(world_, until)) continue;
      world_.now = until;
      return;
    }
  }

  // The moments that matter most are those between a decision and its effect.
  void wait_for_an_action() {
    const Time until = world_.now + 100 * second;
    for (Time actions = world_.random.up_to(16); actions > 0; --actions) {
      world_.last_to_act = nullptr;
      for (int events = 0; world_.last_to_act == nullptr; ++events) {
        if (events == 1000 || !next_event(world_, until)) return;
      }
      world_.last_moved = world_.last_to_act;
    }
  }

  void strike(const std::vector<const Fault*>& faults) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Fault& fault = *faults[world_.random.below(static_cast<int>(faults.size()))];
      const int among = world_.random.one_in(4) ? most_pods : std::max(world_.size, 1);
      Pod& pod = world_.random.one_in(3) ? *world_.last_moved : world_.pods[world_.random.below(among)];
      world_.note(&pod, "{}", fault.name);
      world_.scales_in_peace = false;
      if (!fault.strike(world_, pod)) {
        world_.note(&pod, "which does not apply");
        continue;
      }
      world_.count(event, fault.name);
      if (fault.effect == Effect::harms) ++world_.harms;
      if (fault.effect != Effect::none) world_.disturbed = world_.now;
      return world_.stir();
    }
  }

  World& world_;
};

}  // namespace

std::string run_schedule(std::uint64_t seed, Tally& tally, std::string* trace) {
  World world(seed, tally, trace);
  try {
    Schedule(world).run();
  } catch (const Broken& broken) {
    world.note(nullptr, "BROKEN: {}", broken.what);
    return broken.what;
  } catch (const std::logic_error& error) {
    world.note(nullptr, "BROKEN: {}", error.what());
    return error.what();
  } catch (const Beyond&) {
    world.note(nullptr, "the model ends here");
  }
  return {};
}

}  // namespace sim
