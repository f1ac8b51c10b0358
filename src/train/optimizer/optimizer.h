#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "nnet/network.h"
#include "train/optimizer/tensor_roles.h"

namespace timbre {

// The optimisers as PyTorch defines them, with clipping before them, and Lookahead and the weights' average after.
class Optimizer {
 public:
  // It changes the memory of `tensors`.
  Optimizer(OptimizerOptions options, const TorchTensors& tensors, const TensorRoles& roles);

  // Divides the gradients by `loss_scale`, and returns their norm, which is not finite if one of them is not.
  at::Tensor UnscaleGradients(double loss_scale);
  // Clips and applies the gradients. `update` counts the earlier calls.
  void Step(int64_t update, double learning_rate, double gradient_norm);
  void ClearGradients();
  double WeightNorm() const;

  // Named "optimizer.SLOT.TENSOR". They share their memory with the optimiser.
  const TorchTensors& State() const { return state_; }

 private:
  struct Group;
  void Clip(double gradient_norm);
  void Apply(const Group& group, int64_t update, double rate, double weight_decay) const;
  void Smooth(int64_t update);

  OptimizerOptions options_;
  std::map<std::string, Treatment> treatments_;
  TorchTensors parameters_;
  TorchTensors averaged_;
  TorchTensors state_;
};

}  // namespace timbre
