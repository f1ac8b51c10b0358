#pragma once

#include <optional>

#include "backend/scoring/plda.h"
#include "backend/scoring/projection.h"

namespace timbre {

// Embeddings in the form in which a score, cosine or PLDA, is a dot product and two offsets.
struct Points {
  Matrix rows;
  std::vector<double> offsets;
  // Only if some are the means of several utterances: the weight of each square of the other side.
  Matrix square_weights;
  double mean_stretch = 1;  // By PLDA's length normalisation.

  int64_t Size() const { return rows.Rows(); }
};

// `test` must be of one utterance.
double ScorePair(const Points& enrolled, int64_t enroll, const Points& tested, int64_t test);

struct PldaScoringOptions {
  bool normalize_length = true;
  bool simple_length_normalization = false;

  void Register(Options& options);
};

// By cosine, unless it has a PLDA model.
struct Scorer {
  Projection projection;
  std::optional<Plda> plda;
  PldaScoringOptions plda_options;

  // Takes projected rows, or means of them. `counts` says of how many each is, and is empty for one each.
  Points Project(Matrix rows, std::span<const std::string> names, const std::vector<double>& counts,
                 int num_threads) const;
  // Projects and places single utterances.
  Points PointsOf(Matrix embeddings, std::span<const std::string> names, int num_threads = 1) const;
};

}  // namespace timbre
