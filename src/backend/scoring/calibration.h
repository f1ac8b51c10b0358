// Calibration and fusion: maps the scores of one or more systems to a log-likelihood ratio.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

enum Quality : size_t { kLogDuration, kMagnitude, kCohortMean, kNumQualities };
using Qualities = std::array<double, kNumQualities>;

const std::vector<std::string>& QualityNames();
// Throws for an unknown name.
Quality ParseQuality(std::string_view name);
// Throws unless `seconds` is positive.
double LogDuration(double seconds);

// A weighted sum of the scores, and of the lower and the higher of the two sides' qualities (Thienpondt et al. 2021).
struct Calibration {
  struct Measure {
    Quality quality;
    double lowest = 0;  // Values are clamped to the range seen in training, from `lowest` to `highest`.
    double highest = 0;
    double weight_of_lower = 0;
    double weight_of_higher = 0;
  };

  std::vector<double> weights;  // One weight per system.
  std::vector<Measure> measures;
  double bias = 0;

  bool Uses(Quality quality) const;
  double Apply(std::span<const double> scores, const Qualities& a, const Qualities& b) const;

  std::string ToJson() const;
  static Calibration FromJson(std::string_view text);
};

struct CalibrationTrial {
  bool is_target;
  const Qualities* a;
  const Qualities* b;
};

// Trains by logistic regression, with a total weight of `p_target` on the targets. `scores` has one list per system.
Calibration TrainCalibration(const std::vector<std::vector<double>>& scores,
                             const std::vector<CalibrationTrial>& trials, const std::vector<Quality>& qualities,
                             double p_target);

}  // namespace timbre
