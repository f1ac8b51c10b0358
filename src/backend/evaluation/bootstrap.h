// Intervals from drawing speakers with replacement. Drawing trials would make them too narrow, since the trials of a
// speaker go together.
#pragma once

#include <utility>
#include <vector>

#include "backend/evaluation/metrics.h"

namespace timbre {

struct SpeakerTrials {
  std::vector<LabelledScore> scores;
  std::vector<std::pair<int32_t, int32_t>> speakers;  // Of each trial's two sides; may be empty.

  void Sort();
};

struct LikelyRange {
  double low = 0;
  double high = 0;
};

// The middle 95% of the draws.
struct Intervals {
  LikelyRange eer_percent, min_dcf, act_dcf, cllr, miss_rate, false_accept_rate;
  int64_t num_speakers = 0;
};

// Of sorted trials of both kinds.
Intervals Bootstrap(const SpeakerTrials& trials, const DetectionCosts& costs, double threshold, int num_draws,
                    int64_t seed, int num_threads);

// A threshold that keeps to the false-accept `rate` in nine of ten draws, so it is stricter with fewer speakers.
// Takes sorted trials, of which only the non-targets count.
double CautiousThreshold(const SpeakerTrials& trials, double rate, int num_threads);

}  // namespace timbre
