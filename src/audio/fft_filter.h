// Long FIR filters by FFT, for reverberation and speed perturbation, which take most of the time of making a training
// chunk. Eight sequences are transformed side by side, so the loops vectorise and all processors give the same bits.
#pragma once

#include <complex>
#include <functional>

#include "table/matrix.h"

namespace timbre {

// The full convolution, of samples.size() + response.size() - 1 samples. Memory and the FFT's size depend on the length
// of the response, and not of the audio.
Vector Convolve(const Vector& samples, const Vector& response);

// A linear filter that makes `outputs` samples of every `inputs`, as a resampler between rates of a simple ratio does.
class PolyphaseFilter {
 public:
  // The most periods of `inputs` samples that an output may reach to either side.
  static constexpr int64_t kLongestReach = 32;

  // Learns the filter from what `original` makes of impulses.
  PolyphaseFilter(int64_t inputs, int64_t outputs, int64_t reach, const std::function<Vector(const Vector&)>& original);

  Vector Apply(const Vector& samples, int64_t length) const;

 private:
  int64_t inputs_;
  int64_t outputs_;
  int64_t reach_;
  std::vector<std::complex<float>> spectra_;  // [bin][output][input]
};

}  // namespace timbre
