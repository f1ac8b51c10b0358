#pragma once

#include <cstdint>
#include <string>

namespace timbre {

// A hash of an item's key, its source, and the size and time of each file that the source names. By it a job that goes
// on tells whether its earlier work still holds. 0 if the source is unknown; such an item is never taken as done.
uint64_t IdentityOfItem(const std::string& key, const std::string& source);

}  // namespace timbre
