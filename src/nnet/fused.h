// Fused batch norm and statistics pooling for CPU training, with custom gradients that make few passes over memory.
// Tensors are [batch, channels, frequency, time] in fp32 or bf16, with no padded frames.
#pragma once

#include <ATen/core/Tensor.h>

#include <utility>

namespace timbre {

class TensorAllReducer;

struct FusedNormInputs {
  at::Tensor x;
  at::Tensor weight;  // The weight and bias are undefined if the norm is not affine.
  at::Tensor bias;
  at::Tensor running_mean;  // The running mean and variance are updated in place.
  at::Tensor running_var;
  at::Tensor residual;  // May be undefined.
  bool relu_before = false;
  bool relu_after = false;
  double momentum = 0;
  double epsilon = 0;
  TensorAllReducer* reducer = nullptr;  // If not null, the statistics are taken over all ranks.
};

// relu(batch_norm(relu(x)) + residual).
at::Tensor FusedNorm(const FusedNormInputs& inputs);

// The mean and the variance over time, in fp32. With `logits`, frames are weighted by their softmax over time.
std::pair<at::Tensor, at::Tensor> FusedMoments(const at::Tensor& x, const at::Tensor& logits);

}  // namespace timbre
