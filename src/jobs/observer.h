// Gathers the facts that a decision rests on.
#pragma once

#include "core/stopwatches.h"
#include "jobs/survey.h"
#include "world/world.h"

namespace entrypoint {

// Spaces out the attempts at something costly, while the loop goes on at its own pace.
struct Backoff {
  Duration after_success{}, after_failure{}, at_most{};  // the second doubles with each failure in a row
  Duration due{}, pause{};
  std::string problem;

  // Runs it unless it is too soon for that. Returns why it failed the last time that it ran, or an empty text.
  const std::string& attempt(Clock& clock, const std::function<void()>& work);
};

class Observer {
 public:
  Observer(World world, Setup setup);
  const Facts& facts() const { return facts_; }

  // Starts the facts anew, from the settings and the disk. A StatefulSet's size is then unanswered.
  void read_disk();
  void learn_size();  // which may be a second old
  // Asks the peers, and runs the stopwatches.
  void survey(Scope scope);
  // All three.
  void observe_everything();
  // No reason unless the volume's etcd runs as another member, as with a shared directory or a mistyped --name.
  Reason wrong_host();

 protected:
  void follow(Setup setup);

  World world_;
  Facts facts_;

 private:
  Setup setup_;
  Stopwatches stopwatches_;
  int late_surveys_ = 0;
  Backoff size_backoff_{size_lifetime, size_lifetime, longest_size_pause};
  std::vector<Member> wanted_;
};

}  // namespace entrypoint
