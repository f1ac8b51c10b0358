#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace timbre {

void RequireKnownVersion(int version, int latest) {
  if (version > latest)
    throw Error("it has format version {}, and this Timbre reads up to {}. Use a later Timbre", version, latest);
}

std::string SystemErrorText() { return std::generic_category().message(errno); }

}  // namespace timbre
