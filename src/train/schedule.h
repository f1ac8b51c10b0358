#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "train/train_options.h"

namespace timbre {

// The learning rate and the margin, as functions of the step alone. Steps count from 0.
class Schedule {
 public:
  Schedule(const ScheduleOptions& options, int64_t total_steps)
      : options_(options), total_steps_(static_cast<double>(total_steps)) {}

  double LearningRate(int64_t step) const {
    const double warmup_steps = options_.warmup_fraction * total_steps_;
    return Decayed(step / total_steps_) * (step + 1 < warmup_steps ? (step + 1) / warmup_steps : 1);
  }

  double Margin(int64_t step) const {
    const double progress = step / total_steps_;
    if (progress >= options_.margin_end_fraction) return options_.margin;
    if (progress <= options_.margin_start_fraction) return 0;
    return options_.margin * (progress - options_.margin_start_fraction) /
           (options_.margin_end_fraction - options_.margin_start_fraction);
  }

 private:
  double Decayed(double progress) const {
    const double first = options_.learning_rate;
    const double last = options_.final_learning_rate;
    if (options_.decay == Decay::kCosine)
      return std::lerp(last, first, 0.5 + 0.5 * std::cos(std::numbers::pi * progress));
    return options_.decay == Decay::kExponential ? first * std::pow(last / first, progress) : first;
  }

  ScheduleOptions options_;
  double total_steps_;
};

}  // namespace timbre
