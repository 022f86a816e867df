// The moves that scenes are written in.
#pragma once

#include "sim/world.h"

namespace sim {

class Stage {
 public:
  explicit Stage(World& world) : world(world), setting(world.setting), e(world.pods.data()) {}

  // A cluster of so many members that runs, after the scene has chosen its settings.
  void begin(int size);
  void begin_with(Version version, int size);

  // These let the world move. The first gives up after a while, and the scene goes on all the same.
  bool until(const std::function<bool()>& condition);
  void pause(Time seconds);

  void scale(int size);
  void write();
  void type(Pod& pod, Order typed, int target = 0);
  // Each for so many seconds.
  void stop(Pod& pod, Time seconds);
  void hold_up(Pod& pod, Command command, Time seconds);
  void take_away(Pod& pod, Time seconds);
  void cut_off(Pod& pod, Time seconds) { impair(pod, pod.cut_off_until, seconds); }
  void deafen(Pod& pod, Time seconds) { impair(pod, pod.deaf_until, seconds); }
  void lag(Pod& pod, Time seconds) { impair(pod, pod.lagging_until, seconds); }
  void impair(Pod& pod, Time& until, Time seconds);
  // Has some caches give this address for the pod's name.
  void mislead(Pod& pod, int address, Time seconds);
  void start_now(Pod& pod);
  // A fault that costs a disk, or misplaces one.
  void harm(bool (*fault)(World&, Pod&), Pod& pod);
  void lose_disks(std::initializer_list<int> ordinals);

  bool is_voter(const Pod& pod) const;
  bool one_in(int times) { return world.random.one_in(times); }

  World& world;
  Setting& setting;
  Pod* const e;  // by ordinal

 private:
  void disturb();
};

}  // namespace sim
