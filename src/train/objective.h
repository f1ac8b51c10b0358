#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nnet/network.h"
#include "train/batch.h"
#include "train/tally.h"
#include "train/train_options.h"

namespace timbre {

// A model's network, classifier and heads on a device, and the losses that they give.
class Objective {
 public:
  Objective(const Model& model, const TrainOptions& options);

  struct Result {
    at::Tensor loss;  // The weighted sum of all losses, summed over the chunks.
    Tallies tallies;
  };
  // Over `count` chunks from `first`. `classes`, if there are any, are the sorted classes to score against.
  Result Train(const Batch& batch, int64_t first, int64_t count, const TrainingMode& mode, Margins margins,
               const std::vector<int64_t>& classes) const;

  // With no margin, so that times of a run compare. `embeddings` become those of the default position.
  Tally Evaluate(const Batch& batch, Matrix& embeddings) const;

  // All of the model's tensors, whose memory they are.
  const TorchTensors& Tensors() const { return tensors_; }
  const Placement& Where() const { return placement_; }

 private:
  at::Tensor Features(const Batch& batch, int64_t first, int64_t count) const;
  void AddCtc(const Batch& batch, int64_t first, const at::Tensor& frames, Result& result) const;

  Graph graph_;
  ObjectiveOptions options_;
  int top_k_;
  Placement placement_;
  Network network_;
  TorchTensors tensors_;
};

}  // namespace timbre
