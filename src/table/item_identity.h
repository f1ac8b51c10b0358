#pragma once

#include <cstdint>
#include <string>

namespace timbre {

// Hashes an item's key, its source, and the size and time of each file that the source names. A resumed job compares
// these hashes to tell whether earlier results are still valid. Returns 0, never taken as done, for an unknown source.
uint64_t ItemFingerprint(const std::string& key, const std::string& source);

}  // namespace timbre
