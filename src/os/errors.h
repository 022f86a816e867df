// System calls whose failure is an exception, with a text for the operator.
#pragma once

#include <cerrno>
#include <system_error>

#include "world/errors.h"

namespace entrypoint {

// Passes a system call's result on, or throws "`what`: <errno's text>".
template <typename Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace entrypoint
