#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/model.h"
#include "train/data/chunks.h"
#include "train/data/frame_targets.h"
#include "train/objective/tally.h"

namespace timbre {

struct Validation {
  Tally tally;                        // Summed over the utterances of training speakers.
  std::optional<double> eer_percent;  // Measured on pairs of the other speakers' utterances.
  double score = 0;                   // The chosen metric, negated if need be so that lower is better.
  int top_k = 1;

  std::string Describe() const;
};

// Measures loss, accuracy and EER on the middle chunk of each held-out utterance, with no augmentation.
class Validator {
 public:
  // Throws if the data would not give the chosen metric.
  Validator(const Model& model, const TrainOptions& options);

  // `model` must have the same labels as the constructor's model.
  Validation Run(const Model& model) const;
  // Scores are comparable only while the fingerprint stays the same.
  uint64_t Fingerprint() const;

 private:
  const TrainOptions& options_;
  DataDir data_;
  ChunkMaker maker_;
  std::optional<FrameTargets> frames_;  // Set only if the run learns nothing but frame targets.
  std::vector<ChunkPlan> plans_;
  bool has_pairs_ = false;
  Metric metric_;
};

}  // namespace timbre
