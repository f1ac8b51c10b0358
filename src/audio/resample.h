// Sample rate conversion and speed perturbation, with libsoxr.
#pragma once

#include <memory>

#include "audio/wave.h"

struct soxr;

namespace timbre {

// Resamples `samples`. Unlike Resample, it logs nothing.
Vector ConvertRate(const Vector& samples, double from_rate, double to_rate);

// Resamples `wave` to `rate` and makes it `speed` times as fast, which changes both pitch and tempo. The first wave
// whose own rate differs from `rate` is logged.
Wave Resample(Wave wave, double rate, double speed = 1);

// A streaming resampler, whose output equals that of Resample on the whole signal.
class Resampler {
 public:
  Resampler(double from_rate, double to_rate);

  // The last few samples are held back until a later call or Finish.
  Vector Convert(const Vector& samples);
  Vector Finish();

 private:
  Vector Process(const float* samples, size_t count);

  double from_rate_;
  double to_rate_;
  std::shared_ptr<soxr> state_;  // Null if the rates are equal.
  int64_t num_input_ = 0;
  int64_t num_output_ = 0;
};

}  // namespace timbre
