#pragma once

#include "base/json.h"

namespace timbre {

// JSON text for users. Unlike json::serialize, it writes 0.5 and not 5E-1, and gives each element of a list of objects
// a line.
std::string ReadableJson(const json::value& value);

}  // namespace timbre
