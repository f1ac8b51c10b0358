#pragma once

#include <ATen/core/Tensor.h>

#include "nnet/loss_options.h"

namespace timbre {

struct LossResult {
  at::Tensor loss;         // The mean over the batch.
  at::Tensor num_correct;  // Judged without the margin.
};

// embeddings [batch, dim], classifier [classes, dim], labels [batch]. The margin is in radians.
LossResult ComputeLoss(const LossOptions& options, const at::Tensor& embeddings, const at::Tensor& classifier,
                       const at::Tensor& labels, double margin);

}  // namespace timbre
