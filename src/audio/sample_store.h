#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "table/matrix.h"

namespace timbre {

// Stores one channel of decoded audio. All the stores of a process share 64 MiB of memory, and spill the rest to an
// unlinked file under $TMPDIR.
class SampleStore {
 public:
  void Append(std::span<const float> samples);
  // Whole blocks of zeros take no storage.
  void AppendZeros(int64_t count);
  // Call Finish after the last Append. From then on, any thread may read.
  void Finish();

  int64_t Size() const { return size_; }
  void Read(int64_t first, std::span<float> destination) const;

 private:
  class Block;

  std::vector<std::shared_ptr<const Block>> blocks_;  // A null block is all zeros.
  Vector unfinished_;
  int64_t size_ = 0;
};

}  // namespace timbre
