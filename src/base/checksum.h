// 64-bit XXH3, by which stored files show that they are undamaged.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/input.h"

namespace timbre {

uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

// The same for the next `count` bytes of `input`, which it consumes without holding them.
uint64_t ChecksumOfNext(Input& input, int64_t count);

}  // namespace timbre
