// Quantisation to 8 bits: unsigned inputs with a step for each channel, and signed weights with one for each output.
#pragma once

#include <span>

#include "engine/step.h"
#include "graph/safetensors.h"

namespace timbre::engine {

inline constexpr float kMaxInput = 255;

// Rounds a number of magnitude below 2^22. Without SSE4 this is faster than the library's rounding.
inline float Rounded(float value) { return value + 0x1.8p23F - 0x1.8p23F; }

// In each input channel, x becomes x / step + zero.
struct InputQuantizer {
  // `ranges` are from Model::calibration.
  explicit InputQuantizer(const Tensor& ranges);

  void AppendTo(Formula& formula) const;

  Vector steps;
  Vector zeros;
  Vector means;  // In steps.
};

// Quantises a convolution's weights, one output channel at a time.
class WeightQuantizer {
 public:
  // `transform` is kNone or kWinograd2. The products are to be made by `kernels`, or if that is null, in fp32.
  WeightQuantizer(const InputQuantizer& input, const op::Conv& conv, Transform transform, const Kernels* kernels);

  // The taps in time, or the transform's components.
  int Planes() const { return planes_; }

  // Turns `weights`, [input][kernel_freq][kernel_time], into whole numbers, [input][kernel_freq][plane], and returns
  // what one of those is worth.
  float Quantize(int64_t channel, std::span<const float> weights, std::span<float> whole);

  // What the last channel's sum over these frequency taps has too much, from the inputs' zero points and the weights'
  // mean rounding error. Winograd's method has a sum for each of two frames.
  double Excess(int first_tap, int taps, int frame) const;

 private:
  float LargestShortSum(std::span<const float> weights) const;

  const InputQuantizer& input_;
  const op::Conv& conv_;
  bool transforms_;
  bool short_sums_;
  int offset_;
  int planes_;
  int64_t area_;
  std::vector<double> excess_;  // [kernel_freq][plane]
};

}  // namespace timbre::engine
