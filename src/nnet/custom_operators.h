// The custom GPU kernels for pooling and the margin loss, as differentiable LibTorch operators.
#pragma once

#include <ATen/core/Tensor.h>

#include <utility>

#include "nnet/loss.h"

namespace timbre {

// The mean and variance over time of [batch, channels, frequency, time], in fp32. `weights` and `lengths` may be
// undefined.
std::pair<at::Tensor, at::Tensor> MaskedMoments(const at::Tensor& x, const at::Tensor& weights,
                                                const at::Tensor& lengths);

// The loss that ComputeLoss computes from its logits, without the Inter-TopK margin.
LossResult MarginLoss(const LossOptions& options, const at::Tensor& logits, const at::Tensor& labels, double margin,
                      int top_k);

}  // namespace timbre
