#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "graph/model.h"
#include "train/chunks.h"

namespace timbre {

// Sums over the chunks that have a label.
struct Tally {
  double loss = 0;
  int64_t correct = 0;
  int64_t chunks = 0;

  Tally& operator+=(const Tally& other) {
    loss += other.loss;
    correct += other.correct;
    chunks += other.chunks;
    return *this;
  }
  double MeanLoss() const { return loss / chunks; }
  double Accuracy() const { return static_cast<double>(correct) / chunks; }
};

// The network, its classifier and the optimiser on a device. It keeps LibTorch out of the rest of training.
class Learner {
 public:
  Learner(const Model& model, const TrainOptions& options);
  ~Learner();

  // One optimiser step. Throws, naming the utterances, if the loss or a gradient is not finite.
  Tally Train(const Batch& batch, int64_t step, double learning_rate, double margin);

  struct Evaluation {
    Tally tally;        // With no margin, so that epochs compare.
    Matrix embeddings;  // At the default position.
  };
  Evaluation Evaluate(const Batch& batch) const;

  Model CurrentModel() const;
  TensorMap OptimizerState() const;
  void RestoreOptimizer(const TensorMap& saved);

  // "cpu, fp32".
  std::string Describe() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace timbre
