// Reads a StatefulSet's wanted size from the Kubernetes API, as the pod's service account.
#pragma once

#include "config/settings.h"

namespace entrypoint {

// Of `settings.statefulset`. Reads the token anew each time, since it rotates. Throws if there is no clear answer.
std::size_t read_scale(const Settings& settings);

}  // namespace entrypoint
