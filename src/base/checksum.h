// 64-bit XXH3 checksums, for detecting damage in stored files.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/input.h"

namespace timbre {

uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

// The checksum of the next `count` bytes of `input`, which are consumed block by block.
uint64_t ChecksumOfNext(Input& input, int64_t count);

}  // namespace timbre
