// Speaker verification metrics: EER, detection cost (DCF), Cllr, and the error rates at a threshold.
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
  float weight = 1;  // The number of times that the trial counts.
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
  // act_dcf and cllr treat the scores as natural log-likelihood ratios.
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

// Computes log(1 + exp(x)) without overflow.
inline double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

void RequireTargetsAndNontargets(int64_t targets, int64_t nontargets);

// Throws if a score is not finite.
void SortScores(std::vector<LabelledScore>& scores);

// Tied scores make one threshold. The EER is interpolated linearly between the two thresholds on either side of it.
// Throws unless there are both targets and non-targets.
Metrics ComputeMetrics(std::vector<LabelledScore> scores, const DetectionCosts& costs = {});

// The functions below take sorted scores.
Metrics MetricsOfSorted(std::span<const LabelledScore> scores, const DetectionCosts& costs);
OperatingPoint PointAtThreshold(std::span<const LabelledScore> scores, double threshold);
// Returns the operating point with the fewest misses whose false-accept rate is at most `rate`.
OperatingPoint PointAtFalseAcceptRate(std::span<const LabelledScore> scores, double rate);

struct EqualErrorRate {
  double percent;
  double threshold;
};
// Kaldi's EER is a whole number of misses. If a target ties with a non-target there, the interpolated EER is given.
EqualErrorRate KaldiEer(std::span<const LabelledScore> scores);

// An error rate needs this many errors to be accurate to about 30% (Doddington's rule of 30).
inline constexpr double kErrorsToTrust = 30;

}  // namespace timbre
