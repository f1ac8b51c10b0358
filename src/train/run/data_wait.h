#pragma once

#include <cstdint>
#include <optional>

namespace timbre {

// Notices when training spends much of its time waiting for batches.
class DataWait {
 public:
  // Takes each step's wait and the time since the run began. Returns the share of the time that was spent waiting, at
  // the end of a stretch of steps in which that was too much. Each stretch is twice as long as the last such one.
  std::optional<double> Add(double waited_seconds, double now_seconds) {
    constexpr int kLeastSteps = 20;
    constexpr double kMostShare = 0.2;
    // The first batch is waited for in any run.
    waited_seconds_ += start_seconds_ ? waited_seconds : 0;
    start_seconds_ = start_seconds_.value_or(now_seconds);
    const double seconds = now_seconds - *start_seconds_;
    if (++steps_ <= kLeastSteps || seconds < stretch_seconds_) return std::nullopt;
    const double share = waited_seconds_ / seconds;
    start_seconds_ = now_seconds;
    waited_seconds_ = 0;
    steps_ = 1;
    if (share <= kMostShare) return std::nullopt;
    stretch_seconds_ *= 2;
    return share;
  }

 private:
  std::optional<double> start_seconds_;
  double stretch_seconds_ = 10;
  double waited_seconds_ = 0;
  int64_t steps_ = 0;
};

}  // namespace timbre
