// Synchronised batch norm, whose statistics are taken over the chunks of all ranks.
#pragma once

#include <ATen/core/Tensor.h>

#include "nnet/fused.h"

namespace timbre {

// Per-channel statistics, in double.
struct ChannelMoments {
  at::Tensor mean;
  at::Tensor variance;
  at::Tensor count;  // The number of values in each channel.
};

// Combines this rank's moments with all ranks' if `inputs` has a reducer, and updates the running statistics.
ChannelMoments UpdateNormStatistics(const FusedNormInputs& inputs, const at::Tensor& mean, const at::Tensor& variance);

// Runs on any device. Ignores the ReLUs and the residual of `inputs`.
at::Tensor SyncBatchNorm(const FusedNormInputs& inputs);

}  // namespace timbre
