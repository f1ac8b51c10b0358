// Batch normalisation over the chunks of all ranks.
#pragma once

#include <ATen/core/Tensor.h>

#include "nnet/fused.h"

namespace timbre {

// By channel, in double.
struct ChannelMoments {
  at::Tensor mean;
  at::Tensor variance;
  at::Tensor count;  // Of positions.
};

// Makes a rank's own moments those of all ranks, if `inputs` has an adder. Then moves the running statistics to them.
ChannelMoments AdoptMoments(const FusedNormInputs& inputs, const at::Tensor& mean, const at::Tensor& variance);

// On any device, and without the ReLUs and the residual.
at::Tensor SharedNorm(const FusedNormInputs& inputs);

}  // namespace timbre
