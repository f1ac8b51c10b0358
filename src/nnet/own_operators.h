// Our GPU kernels as operators with gradients.
#pragma once

#include <ATen/core/Tensor.h>

#include <utility>

#include "nnet/loss.h"

namespace timbre {

// The mean and variance over time of [batch, channels, frequency, time], in fp32. `weights` and `lengths` may be
// undefined.
std::pair<at::Tensor, at::Tensor> MaskedMoments(const at::Tensor& x, const at::Tensor& weights,
                                                const at::Tensor& lengths);

// What ComputeLoss makes of its logits, without the margin against other classes.
LossResult MarginLoss(const LossOptions& options, const at::Tensor& logits, const at::Tensor& labels, double margin,
                      int top_k);

}  // namespace timbre
