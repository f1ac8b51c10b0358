#include "engine/quantizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "audio/effects.h"

namespace timbre::engine {

// Input steps are folded into the weights, so a channel with a fine step gets coarse weights. Each channel's 8 bits
// therefore span the geometric mean of its own range and the widest range, as in SmoothQuant (Xiao et al. 2023).
// That also leaves headroom in a seldom active channel for values that calibration did not see.
InputQuantizer::InputQuantizer(const Tensor& ranges) {
  const int64_t channels = ranges.shape[1];
  const auto low = [&](int64_t i) { return std::min(ranges.values[i], 0.0F); };
  const auto span = [&](int64_t i) { return std::max(ranges.values[channels + i], 0.0F) - low(i); };
  float widest = 1e-20F;
  for (int64_t i = 0; i < channels; ++i) widest = std::max(widest, span(i));
  for (int64_t i = 0; i < channels; ++i) {
    steps.push_back(widest * std::sqrt(std::max(span(i) / widest, 1e-3F)) / kMaxInput);
    zeros.push_back(span(i) > 0 ? Rounded(-low(i) / span(i) * kMaxInput) : 0);
    means.push_back(ranges.values[2 * channels + i] / steps[i]);
  }
}

void InputQuantizer::AppendTo(Formula& formula) const {
  Vector scales = steps;
  for (float& scale : scales) scale = 1 / scale;
  formula.AppendAffine(scales, zeros);
}

WeightQuantizer::WeightQuantizer(const InputQuantizer& input, const op::Conv& conv, Transform transform,
                                 const Kernels* kernels)
    : input_(input),
      conv_(conv),
      transforms_(transform != Transform::kNone),
      short_sums_(kernels != nullptr && kernels->byte_products == ByteProducts::kShortSums),
      offset_(kernels != nullptr ? kernels->byte_offset : 0),
      planes_(transforms_ ? ComponentsOf(transform) : conv.kernel_time),
      area_(int64_t{conv.kernel_freq} * planes_),
      excess_(area_) {}

// Inputs 0, 1, 4 and 5 of each eight share a sum, and so do inputs 2, 3, 6 and 7. The weights of one sign add up to
// half of the sum of magnitudes, plus or minus half of the plain sum.
float WeightQuantizer::LargestShortSum(std::span<const float> weights) const {
  const auto at = [&](int64_t i) { return i < std::ssize(weights) ? weights[i] : 0; };
  float largest = 0;
  for (int64_t first = 0; first < std::ssize(weights); first += 8 * area_) {
    for (int64_t tap = first; tap < first + area_; ++tap) {
      for (const int64_t i : {tap, tap + 2 * area_}) {
        const float a = at(i);
        const float b = at(i + area_);
        const float c = at(i + 4 * area_);
        const float d = at(i + 5 * area_);
        largest = std::max(largest, std::abs(a) + std::abs(b) + std::abs(c) + std::abs(d) + std::abs(a + b + c + d));
      }
    }
  }
  return largest / 2;
}

float WeightQuantizer::Quantize(int64_t channel, std::span<const float> weights, std::span<float> whole) {
  const int64_t inputs = std::ssize(whole) / area_;
  const int64_t first_input = channel / (conv_.channels / conv_.groups) * inputs;
  const float* const steps = &input_.steps[first_input];
  if (transforms_) {
    // Twice Winograd's G, since the inputs' components are halved.
    for (int64_t i = 0; i < inputs * conv_.kernel_freq; ++i) {
      const float* const g = &weights[3 * i];
      std::ranges::copy(std::array{2 * g[0], g[0] + g[1] + g[2], g[0] - g[1] + g[2], 2 * g[2]}, &whole[4 * i]);
    }
    weights = whole;
  }
  for (int64_t tap = 0; tap < area_; ++tap) {
    for (int64_t in = 0; in < inputs; ++in) whole[in * area_ + tap] = weights[in * area_ + tap] * steps[in];
  }
  float unit = std::max(Peak(whole), 1e-30F) / INT8_MAX;
  // Rounding adds up to 2 to the sum of four weights.
  if (short_sums_) unit = std::max(unit, LargestShortSum(whole) / (kLargestShortSum - 1.5F));

  for (int64_t tap = 0; tap < area_; ++tap) {
    const bool is_difference = transforms_ && tap % planes_ != 1;
    double excess = 0;
    for (int64_t in = 0; in < inputs; ++in) {
      float& weight = whole[in * area_ + tap];
      const float exact = weight * (1 / unit);
      weight = Rounded(exact);
      excess += is_difference ? weight * (128 - offset_)
                              : weight * (input_.zeros[first_input + in] - offset_) +
                                    (weight - exact) * input_.means[first_input + in];
    }
    excess_[tap] = excess;
  }
  return unit;
}

double WeightQuantizer::Excess(int first_tap, int taps, int frame) const {
  double sum = 0;
  for (int64_t tap = first_tap; tap < first_tap + taps; ++tap) {
    const double* const m = &excess_[tap * planes_];
    sum += !transforms_ ? std::accumulate(m, m + planes_, 0.0) : frame == 0 ? m[0] + m[1] + m[2] : m[1] - m[2] - m[3];
  }
  return sum;
}

}  // namespace timbre::engine
