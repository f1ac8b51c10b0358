// Bootstrap confidence intervals for verification metrics, from resampling speakers with replacement. Resampling trials
// would make the intervals too narrow, since a speaker's trials are correlated.
#pragma once

#include <utility>
#include <vector>

#include "backend/evaluation/metrics.h"

namespace timbre {

struct SpeakerTrials {
  std::vector<LabelledScore> scores;
  std::vector<std::pair<int32_t, int32_t>> speakers;  // The speakers of each trial's two sides; may be empty.

  void Sort();
};

struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

// Each interval covers the middle 95% of the draws.
struct Intervals {
  ConfidenceInterval eer_percent, min_dcf, act_dcf, cllr, miss_rate, false_accept_rate;
  int64_t num_speakers = 0;
};

// The trials must be sorted, and must include both targets and non-targets.
Intervals Bootstrap(const SpeakerTrials& trials, const DetectionCosts& costs, double threshold, int num_draws,
                    int64_t seed, int num_threads);

// Returns a threshold that meets the false-accept `rate` in nine of ten draws, so it is stricter with fewer speakers.
// The trials must be sorted, and only the non-targets count.
double BootstrapThreshold(const SpeakerTrials& trials, double rate, int num_threads);

}  // namespace timbre
