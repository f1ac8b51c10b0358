#pragma once

#include <optional>

#include "backend/scoring/plda.h"
#include "backend/scoring/projection.h"

namespace timbre {

// Embeddings transformed so that a cosine or PLDA score is a dot product plus an offset from each side.
struct ScoringVectors {
  Matrix rows;
  std::vector<double> offsets;
  // Weights for the squared values of the test side. Empty unless PLDA scores means of several utterances.
  Matrix square_weights;
  double mean_length_factor = 1;  // The mean scale that PLDA's length normalisation applied.

  int64_t Size() const { return rows.Rows(); }
};

// The test point must be a single utterance, not a mean.
double ScorePair(const ScoringVectors& enrolled, int64_t enroll, const ScoringVectors& tested, int64_t test);

struct PldaScoringOptions {
  bool normalize_length = true;
  bool simple_length_normalization = false;

  void Register(Options& options);
};

// Prepares embeddings for cosine scoring, or for PLDA scoring if `plda` is set.
struct Scorer {
  Projection projection;
  std::optional<Plda> plda;
  PldaScoringOptions plda_options;

  // Takes rows after `projection`, or their means. `counts` gives the utterances in each row; empty means one each.
  ScoringVectors Project(Matrix rows, std::span<const std::string> names, const std::vector<double>& counts,
                         int num_threads) const;
};

}  // namespace timbre
