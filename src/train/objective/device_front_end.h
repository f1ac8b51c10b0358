#pragma once

#include <span>

#include "feat/front_end.h"
#include "nnet/accelerator.h"
#include "nnet/placement.h"
#include "train/data/batch.h"

namespace timbre {

// Augments a batch of decoded audio and computes its features on the device, as ChunkMaker does on the CPU.
class DeviceFrontEnd {
 public:
  DeviceFrontEnd(const FrontEndOptions& options, const Placement& placement);

  // Returns [chunks, frames, dim].
  at::Tensor Compute(std::span<const RawChunk> chunks, int64_t frames) const;

 private:
  // Returns [vectors, width], with each row padded with zeros.
  at::Tensor Rows(const std::vector<const Vector*>& vectors, int64_t width) const;
  at::Tensor Augmented(std::span<const RawChunk> chunks, const at::Tensor& records) const;

  FrontEndOptions options_;
  Placement placement_;
  at::Tensor window_;
  at::Tensor roots_;
  at::Tensor band_bins_;
  at::Tensor band_weights_;
};

}  // namespace timbre
