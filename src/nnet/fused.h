// Chains of operations that training on a CPU does in few passes over memory, each with its own gradient.
// Values are [batch, channels, frequency, time] in fp32 or bf16, and all frames count.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <utility>

namespace timbre {

class TensorAdder;

struct FusedNormInputs {
  at::Tensor x;
  at::Tensor weight;  // Undefined, as is the bias, if it is not affine.
  at::Tensor bias;
  at::Tensor running_mean;  // Updated, as is the variance.
  at::Tensor running_var;
  at::Tensor residual;  // May be undefined.
  bool relu_before = false;
  bool relu_after = false;
  double momentum = 0;
  double epsilon = 0;
  TensorAdder* adder = nullptr;  // If not null, the statistics are those of all ranks.
};

inline std::optional<at::Tensor> IfDefined(const at::Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

// relu(batch_norm(relu(x)) + residual).
at::Tensor FusedNorm(const FusedNormInputs& inputs);

// The mean and the variance over time, in fp32. With `logits`, frames are weighted by their softmax over time.
std::pair<at::Tensor, at::Tensor> FusedMoments(const at::Tensor& x, const at::Tensor& logits);

}  // namespace timbre
