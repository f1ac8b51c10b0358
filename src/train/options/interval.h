#pragma once

#include <cstdint>
#include <string>

#include "base/options.h"

namespace timbre {

// How often something is done: "100steps", "5min", "2epochs", or several of these with commas.
struct Interval {
  int64_t steps = 0;
  int64_t epochs = 0;
  double minutes = 0;

  // True if the interval's steps or epochs make it due after `step` steps.
  bool IsDueAtStep(int64_t step, int64_t steps_per_epoch) const {
    return (steps > 0 && step % steps == 0) || (epochs > 0 && step % (epochs * steps_per_epoch) == 0);
  }
  bool Elapsed(double seconds) const { return minutes > 0 && seconds >= 60 * minutes; }
};

void AddInterval(Options& options, const std::string& name, Interval* interval, const std::string& help);

}  // namespace timbre
