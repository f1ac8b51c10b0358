// Score normalisation against a cohort: S-norm, and adaptive S-norm (Matejka et al. 2017).
#pragma once

#include <vector>

#include "backend/scoring/scorer.h"

namespace timbre {

struct CohortScores {
  double mean = 0;
  double deviation = 1;
};

// Returns the mean and deviation of each point's `top` highest scores against the cohort. A `top` of 0 takes all.
std::vector<CohortScores> ScoreAgainstCohort(const ScoringVectors& points, const ScoringVectors& cohort, int64_t top,
                                             int num_threads);

inline double NormalizeScore(double score, const CohortScores& a, const CohortScores& b) {
  return ((score - a.mean) / a.deviation + (score - b.mean) / b.deviation) / 2;
}

}  // namespace timbre
