#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace timbre {

std::string SystemErrorText() { return std::generic_category().message(errno); }

}  // namespace timbre
