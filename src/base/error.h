#pragma once

#include <stdexcept>
#include <string>

#include "base/format.h"

namespace timbre {

// A failure that the user can act on. Its message names the file, line or key, and the fix. Exit status 1.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(std::format_string<const Args&...> format, const Args&... args)
      : std::runtime_error(Format(format, args...)) {}
};

// A wrong command line. Exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The data are valid, but too few or too alike for the method. A recipe may continue without that method.
class InsufficientDataError : public Error {
 public:
  using Error::Error;
};

// Calls `function`, and puts "`where`: " before the message of any Error that it throws.
template <class Function>
auto WithContext(const std::string& where, Function function) {
  try {
    return function();
  } catch (const InsufficientDataError& error) {
    throw InsufficientDataError("{}: {}", where, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", where, error.what());
  }
}

// Throws if a file's format `version` is newer than `latest`, the newest that this build reads.
void RequireKnownVersion(int version, int latest);

// The strerror text for the current errno.
std::string SystemErrorText();

}  // namespace timbre
