#include "base/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace timbre {

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t ChecksumOfNext(Input& input, int64_t count) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (std::string block(std::min<int64_t>(count, 1 << 16), '\0'); count > 0; count -= std::ssize(block)) {
    block.resize(std::min(count, std::ssize(block)));
    input.Read(block.data(), block.size());
    XXH3_64bits_update(&state, block.data(), block.size());
  }
  return XXH3_64bits_digest(&state);
}

}  // namespace timbre
