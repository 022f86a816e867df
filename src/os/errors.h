// Failures are exceptions whose text is for the operator. BadInput ends in exit status 2, any other in 1.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace entrypoint {

// Bad usage or settings, found before anything has changed.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Passes a system call's result on, or throws "`what`: <errno's text>".
template <typename Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace entrypoint
