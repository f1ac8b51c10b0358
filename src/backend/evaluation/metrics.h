#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "base/options.h"

namespace timbre {

struct LabelledScore {
  double score;
  bool is_target;
  float weight = 1;  // How often it counts.
};

struct DetectionCosts {
  double p_target = 0.01;
  double c_miss = 1;
  double c_fa = 1;

  void Register(Options& options);
};

// Costs are normalised: the better of always and never accepting costs 1.
struct Metrics {
  double eer_percent = 0;
  double min_dcf = 0;
  double min_cllr = 0;
  // These two take the scores for natural log-likelihood ratios.
  double act_dcf = 0;
  double cllr = 0;
  int64_t num_targets = 0;
  int64_t num_nontargets = 0;
};

// A score at or above the threshold is accepted.
struct OperatingPoint {
  double threshold = 0;
  double miss_rate = 0;
  double false_accept_rate = 0;
};

// log(1 + exp(x)).
inline double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

void RequireBothKinds(int64_t targets, int64_t nontargets);

// Throws if a score is not finite.
void SortScores(std::vector<LabelledScore>& scores);

// Tied scores make one threshold. The EER is where the straight line between two neighbouring thresholds has
// equal error rates. Throws unless both classes are present.
Metrics ComputeMetrics(std::vector<LabelledScore> scores, const DetectionCosts& costs = {});

// The rest take sorted scores.
Metrics MetricsOfSorted(std::span<const LabelledScore> scores, const DetectionCosts& costs);
OperatingPoint PointAtThreshold(std::span<const LabelledScore> scores, double threshold);
// The one with the fewest misses among those that keep to `rate`.
OperatingPoint PointAtFalseAcceptRate(std::span<const LabelledScore> scores, double rate);

struct EqualErrorRate {
  double percent;
  double threshold;
};
// Kaldi's, which is a whole number of misses. Where a target and a non-target tie there, it is that of Metrics.
EqualErrorRate KaldiEer(std::span<const LabelledScore> scores);

// A rate rests on this many errors before it is good to about 30% (Doddington's rule of 30).
inline constexpr double kErrorsToTrust = 30;

}  // namespace timbre
