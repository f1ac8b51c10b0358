#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nnet/network.h"
#include "train/train_options.h"

namespace timbre {

// SGD and AdamW as PyTorch defines them, on its fused operators, with state that is saved by name.
class Optimizer {
 public:
  Optimizer(const OptimizerOptions& options, TorchTensors parameters);

  // Whether the parameters' gradients are free of NaN and infinity.
  bool GradientsAreFinite() const;
  // Applies the gradients and clears them. `step` counts from 0.
  void Step(int64_t step, double learning_rate);

  // Named "optimizer.SLOT.PARAMETER". They share their memory with the optimiser.
  const TorchTensors& State() const { return state_; }

 private:
  OptimizerOptions options_;
  TorchTensors parameters_;
  TorchTensors state_;
};

}  // namespace timbre
