// Chooses padded lengths and batch sizes for inference on a GPU.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>

#include "base/log.h"

namespace timbre {

// Rounds up by less than an eighth, to one of eight lengths in each octave, since cuDNN plans anew for every length.
inline int64_t BucketLength(int64_t frames) {
  const auto step = std::max<int64_t>(static_cast<int64_t>(std::bit_floor<uint64_t>(frames)) / 8, 1);
  return (frames + step - 1) / step * step;
}

// Learns how many frames fit in a device's memory at once. Thread-safe.
class BatchLimit {
 public:
  // Calls run(first, count) until all `items` of `frames` each are done. If `run` throws OutOfMemory, this and later
  // batches are halved. The exception is rethrown if the batch was a single item.
  template <class OutOfMemory, class Run>
  void InParts(int64_t items, int64_t frames, const Run& run) {
    for (int64_t first = 0; first < items;) {
      const int64_t count = std::clamp<int64_t>(most_frames_ / frames, 1, items - first);
      try {
        run(first, count);
        first += count;
      } catch (const OutOfMemory&) {
        if (count == 1) throw;
        most_frames_ = count / 2 * frames;
        Warn("the device ran out of memory on {} items of {} frames. Going on with half as many", count, frames);
      }
    }
  }

 private:
  std::atomic<int64_t> most_frames_ = std::numeric_limits<int64_t>::max();
};

}  // namespace timbre
