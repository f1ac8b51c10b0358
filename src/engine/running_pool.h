#pragma once

#include "engine/step.h"

namespace timbre::engine {

// Streaming statistics pooling: keeps the sums from which a Mean or Deviation of the frames so far is computed.
class RunningPool {
 public:
  // Adds the frames from Frames() to `end`, weighted by the softmax of `scores` unless that is null.
  void Add(const Kernels& kernels, const View& in, const View* scores, int64_t end);
  int64_t Frames() const { return frames_; }

  // Writes the standard deviation if `deviation` is not null, and otherwise the mean.
  void Write(const op::Deviation* deviation, bool weighted, const View& out) const;

 private:
  // The sums are scaled by exp(-max_score), so that no weight overflows.
  struct Sums {
    double max_score = 0;
    double weight = 0;
    double values = 0;
    double squares = 0;

    void Add(double value, double score);
  };

  std::vector<Sums> sums_;
  int64_t frames_ = 0;
};

}  // namespace timbre::engine
