#pragma once

#include <optional>
#include <string>
#include <vector>

#include "train/learner.h"

namespace timbre {

struct Validation {
  Tally tally;                        // Over utterances of training speakers.
  std::optional<double> eer_percent;  // Over pairs of the other speakers' utterances.

  // Lower is better.
  double Score() const { return eer_percent.value_or(tally.MeanLoss()); }
  std::string Describe() const;
};

// Scores the middle chunk of each held-out utterance.
class Validator {
 public:
  // Throws if the data would give no figure.
  Validator(const Model& model, const TrainOptions& options);

  Validation Run(const Learner& learner) const;
  uint64_t Fingerprint() const { return data_.Fingerprint(); }

 private:
  DataDir data_;
  ChunkMaker maker_;
  std::vector<ChunkPlan> plans_;
  bool has_pairs_ = false;
  int64_t batch_size_;
  int num_loader_threads_;
};

}  // namespace timbre
