#pragma once

#include <optional>

#include "backend/calibration.h"
#include "backend/cohort.h"

namespace timbre {

// One side of some trials, with all that their scores need.
struct Side {
  Points points;
  std::vector<CohortScores> cohort_scores;  // Empty with no cohort.
  std::vector<Qualities> qualities;

  // Of the embeddings as they came.
  double MeanLength() const;
};

// From embeddings to a decision. Each part after the scorer may be absent.
struct ScoringChain {
  Scorer scorer;
  Matrix cohort;  // Projected.
  int64_t cohort_top = 0;
  std::optional<Calibration> calibration;
  std::optional<double> threshold;  // The lowest score that is accepted.
  double usual_length = 0;          // Of the embeddings that it was fitted on; 0 if that is unknown.

  static ScoringChain Cosine() { return {{{.length = Length::kOne}}}; }

  // `speakers` makes a point of each group's mean, and `counts` says of how many utterances each row is already the
  // mean. `seconds` are those of the rows. All three may be empty.
  struct Extras {
    const Groups* speakers = nullptr;
    std::vector<double> counts;
    std::vector<double> seconds;
  };
  Side Prepare(Matrix embeddings, std::span<const std::string> names, const Extras& extras, int num_threads = 1) const;

  // For embeddings from elsewhere. A chain subtracts a mean, so those on another scale would all seem one speaker.
  void RequireUsualLength(double length) const;

  double Score(const Side& enrolled, int64_t enroll, const Side& tested, int64_t test) const;
};

}  // namespace timbre
