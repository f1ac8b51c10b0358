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
  Tally tally;                        // Over utterances of training speakers.
  std::optional<double> eer_percent;  // Over pairs of the other speakers' utterances.
  double score = 0;                   // The chosen metric, turned so that lower is better.
  int top_k = 1;

  std::string Describe() const;
};

// Scores the middle chunk of each held-out utterance, with no augmentation.
class Validator {
 public:
  // Throws if the data would not give the chosen metric.
  Validator(const Model& model, const TrainOptions& options);

  // `model` has the labels of the one above.
  Validation Run(const Model& model) const;
  // Scores compare only while this stays the same.
  uint64_t Fingerprint() const;

 private:
  const TrainOptions& options_;
  DataDir data_;
  ChunkMaker maker_;
  std::optional<FrameTargets> frames_;  // For a run that learns nothing else.
  std::vector<ChunkPlan> plans_;
  bool has_pairs_ = false;
  Metric metric_;
};

}  // namespace timbre
