#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

struct LabelledScore {
  double score;
  bool is_target;
};

struct DetectionCosts {
  double p_target = 0.01;
  double c_miss = 1;
  double c_fa = 1;

  void Register(Options& options);
};

struct Metrics {
  double eer_percent = 0;
  double min_dcf = 0;  // Normalised: the better of always and never accepting costs 1.
  int64_t num_targets = 0;
  int64_t num_nontargets = 0;
};

// Tied scores make one threshold. The EER is where the straight line between two neighbouring thresholds has
// equal error rates. Throws unless both classes are present.
Metrics ComputeMetrics(std::vector<LabelledScore> scores, const DetectionCosts& costs = {});

std::string MetricsAsText(const Metrics& metrics, const DetectionCosts& costs);
std::string MetricsAsJson(const Metrics& metrics, const DetectionCosts& costs);

}  // namespace timbre
