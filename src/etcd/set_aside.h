// What Volume::set_aside() has left behind.
#pragma once

#include "etcd/volume.h"

namespace entrypoint {

struct SetAside {
  Path path;
  std::uint64_t bytes = 0;
};

// Sorted by path. No link is followed. Throws if a directory cannot be read.
std::vector<SetAside> list_set_aside(const Volume& volume);

}  // namespace entrypoint
