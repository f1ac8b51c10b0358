#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "table/matrix.h"

namespace timbre {

// One channel of decoded audio. All the stores of a process together hold 64 MiB in memory, and the rest in a nameless
// file under $TMPDIR.
class SampleStore {
 public:
  void Append(std::span<const float> samples);
  // Long silence takes no room.
  void AppendZeros(int64_t count);
  // After the last Append. From then on, any thread may read.
  void Finish();

  int64_t Size() const { return size_; }
  void Read(int64_t first, std::span<float> destination) const;

 private:
  class Block;

  std::vector<std::shared_ptr<const Block>> blocks_;  // Null for one of zeros.
  Vector unfinished_;
  int64_t size_ = 0;
};

}  // namespace timbre
