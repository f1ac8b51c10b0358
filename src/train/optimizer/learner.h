#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "graph/model.h"
#include "train/data/batch.h"
#include "train/objective/tally.h"
#include "train/optimizer/optimizer_state.h"
#include "train/options/train_options.h"

namespace timbre {

enum class StepOutcome {
  kApplied,
  kOverflow,  // The loss scale of fp16 was too high, and is now lower.
  kNotFinite
};

struct StepResult {
  StepOutcome outcome = StepOutcome::kApplied;
  Tallies tallies;
  double gradient_norm = 0;  // Before clipping.
};

// Trains a model on a device, one optimiser step at a time. This class keeps LibTorch out of the rest of training.
class Learner {
 public:
  Learner(const Model& model, const TrainOptions& options, const Ranks& ranks = {}, const Model* teacher = nullptr);
  ~Learner();

  // One optimiser step, on the rank's share of a batch. All ranks get the same result and the same weights.
  // A step that is not applied leaves the model as it was.
  StepResult Train(const Batch& batch, int64_t step, double learning_rate, Margins margins);

  Model CurrentModel() const;
  TensorMap OptimizerState() const;
  const UpdateCounts& Counts() const;
  void RestoreOptimizer(const TensorMap& saved, const UpdateCounts& counts);

  double WeightNorm() const;
  // Returns 0 on a CPU.
  int64_t PeakDeviceBytes() const;
  // The device and precision, such as "cpu, fp32", and how the ranks sum their gradients.
  std::string Describe() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Call this before making a Learner or a Validator. Throws if the requested device is not available.
// It sets options.call.on_gpu.
void ChooseDevice(TrainOptions& options, const Ranks& ranks = {});

// Computes a validation batch's loss and embeddings: Objective::Evaluate, for files that do not include LibTorch.
using Evaluator = std::function<Tally(const Batch& batch, Matrix& embeddings)>;

Evaluator MakeEvaluator(const Model& model, const TrainOptions& options);

}  // namespace timbre
