// One direction of an LSTM layer, on the engine's fp32 kernels.
#pragma once

#include "engine/step.h"
#include "graph/model.h"

namespace timbre::engine {

class LstmDirection {
 public:
  LstmDirection(const Kernels& kernels, const Model& model, const Node& node, bool reverse);

  // Writes this direction's half of the channels of `out`.
  void Run(const View& in, const View& out, Memory& scratch) const;

 private:
  // Rearranges weight [gates, depth] as [panel][depth][width], starting on a cache line.
  std::shared_ptr<const float> Pack(const Tensor& weight, int64_t width) const;
  void MultiplyState(const float* state, bool backwards, float* gates) const;

  const Kernels& kernels_;
  bool reverse_;
  int64_t hidden_;
  int64_t width_;      // Of a panel of the input's weights.
  int64_t row_width_;  // Of a panel of the recurrence's weights; a multiple of width_.
  int64_t gates_;      // Four for each hidden unit, rounded up to whole panels.
  std::shared_ptr<const float> input_weights_;
  std::shared_ptr<const float> hidden_weights_;
  Vector bias_;
};

}  // namespace timbre::engine
