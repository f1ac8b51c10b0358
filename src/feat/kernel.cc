#include "feat/kernel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "audio/effects.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feat/kernel.cc"
#include "base/simd.h"
#include "feat/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace timbre::HWY_NAMESPACE {
namespace {

constexpr float kEpsilon = std::numeric_limits<float>::epsilon();

float LeastPower(const FeatureOptions& options) {
  if (options.convention == Convention::kKaldi) return kEpsilon;
  return options.IsInDecibels() ? 1e-10F : 1e-30F;
}

void ToFlooredDecibels(Matrix& logs) {
  constexpr float kRangeDb = 80;
  constexpr float kDecibels = 10 / std::numbers::ln10_v<float>;
  const float floor = kDecibels * std::ranges::max(logs.Values()) - kRangeDb;
  for (float& value : logs.Values()) value = std::max(kDecibels * value, floor);
}

// The samples of a convention that pre-emphasises them all at once, and the factor on the bands' floors.
struct EmphasizedSignal {
  Vector samples;
  float level = 1;

  // Scaling the floors instead of the samples changes only the features' mean, and lets blocks of a long recording
  // join.
  EmphasizedSignal(std::span<const float> given, const FeatureOptions& options) : samples(given.begin(), given.end()) {
    if (options.normalize_signal) {
      const auto mean = static_cast<float>(std::accumulate(given.begin(), given.end(), 0.0) / given.size());
      for (float& sample : samples) sample -= mean;
      level = static_cast<float>(Power(samples));
    }
    float previous = samples[samples.size() > 1 ? 1 : 0];
    for (float& sample : samples) sample -= options.preemphasis * std::exchange(previous, sample);
  }
};

// Computes the features of kWidth frames at a time, one in each SIMD lane.
class FrameKernel {
 public:
  explicit FrameKernel(const FeatureTables& tables)
      : tables_(tables),
        options_(tables.options),
        first_sample_(options_.FirstSample()),
        least_power_(LeastPower(options_)),
        half_(tables.bin_positions.size()),
        half_window_(tables.window),
        frame_(2 * half_),
        scratch_(size_t{2} * std::ranges::max(tables.radices)),
        power_(half_ + 1),
        bands_(tables.band_groups.size() * FeatureTables::kBandsInGroup),
        features_(options_.Dim()),
        padded_(kWidth, options_.FrameLength()),
        unused_row_(features_.size()) {
    for (float& weight : half_window_) weight /= 2;
  }

  Matrix Run(std::span<const float> samples) {
    std::optional<EmphasizedSignal> emphasized;
    if (options_.EmphasizesBeforeFraming()) {
      samples = emphasized.emplace(samples, options_).samples;
      level_ = emphasized->level;
    }
    Matrix result(options_.NumFrames(std::ssize(samples)), options_.Dim());
    for (int64_t first = 0; first < result.Rows(); first += kWidth) {
      const int64_t count = std::min<int64_t>(kWidth, result.Rows() - first);
      const Real energy = Preprocess(Load(samples, first, count));
      RunFft();
      MakeFeatures(FlooredLog(energy, std::max(kEpsilon, options_.energy_floor)));
      std::array<float*, kWidth> rows{};
      for (int lane = 0; lane < kWidth; ++lane)
        rows[lane] = lane < count ? &result(first + lane, 0) : unused_row_.data();
      LanesToRows(features_.data(), features_.size(), rows.data());
    }
    if (options_.IsInDecibels()) ToFlooredDecibels(result);
    if (options_.convention == Convention::kWhisper) {
      for (float& value : result.Values()) value = value / 40 + 1;
    }
    return result;
  }

 private:
  const float* FrameStart(std::span<const float> samples, int64_t frame, int lane) {
    const int64_t length = padded_.Cols();
    const int64_t size = std::ssize(samples);
    const int64_t start = frame * options_.FrameShift() + first_sample_;
    if (start >= 0 && start + length <= size) return &samples[start];
    const Convention convention = options_.convention;
    const bool pads_zeros = convention == Convention::kSpeechBrain || convention == Convention::kReDimNet;
    // Kaldi's reflection repeats the first and the last sample, and PyTorch's does not.
    const int64_t repeated = convention == Convention::kKaldi || size == 1 ? 1 : 0;
    const int64_t period = 2 * (size - 1 + repeated);
    for (int64_t i = 0; i < length; ++i) {
      const int64_t folded = ((start + i) % period + period) % period;
      const bool is_outside = start + i < 0 || start + i >= size;
      padded_(lane, i) = pads_zeros && is_outside ? 0 : samples[std::min(folded, period - repeated - folded)];
    }
    return padded_.Row(lane).data();
  }

  // Returns the sum of each frame.
  Real Load(std::span<const float> samples, int64_t first, int64_t count) {
    std::array<const float*, kWidth> starts{};
    for (int lane = 0; lane < kWidth; ++lane)
      starts[lane] = FrameStart(samples, first + std::min<int64_t>(lane, count - 1), lane);
    for (Real& padding : std::span(frame_).subspan(tables_.window.size())) padding.v = hn::Zero(kFloats);
    return RowsToLanes(starts.data(), tables_.window.size(), frame_.data());
  }

  // Removes the DC offset, pre-emphasises and applies the window. Returns the frame's energy, if that is used.
  Real Preprocess(const Real& sum) {
    const std::span window = half_window_;
    Real* const frame = frame_.data();
    const Real mean = options_.remove_dc_offset ? sum / Splat(static_cast<float>(window.size())) : Splat(0);
    const float preemphasis = options_.EmphasizesBeforeFraming() ? 0 : options_.preemphasis;
    const bool uses_energy = options_.UsesEnergy();
    const bool raw_energy = options_.raw_energy;
    Real energy = Splat(0);
    Real previous = frame[0] - mean;
#pragma GCC unroll 4
    for (size_t i = 0; i < window.size(); ++i) {
      const Real raw = frame[i] - mean;
      const Real shaped = (raw - previous * preemphasis) * window[i];
      if (uses_energy) energy = energy + (raw_energy ? raw * raw : shaped * shaped * 4.0F);
      frame[i].v = shaped.v;
      previous = raw;
    }
    return energy;
  }

  // Even samples are the real parts of the FFT's input, and odd ones the imaginary parts.
  void RunFft() {
    size_t span = half_;
    for (const int radix : tables_.radices) {
      if (radix == 4) {
        Radix4Pass(frame_.data(), half_, span, tables_.roots);
      } else {
        AnyRadixPass(frame_.data(), half_, span, tables_.roots, radix, scratch_.data());
      }
      span /= radix;
    }
  }

  // Calls take(k, bin k of the real FFT), for k from 0 to half_. Bins k and half_ - k both come from bins k and
  // -k of the half-length complex FFT.
  template <class Take>
  void ForEachBin(const Take& take) const {
    const Real* const frame = frame_.data();
    const int* const positions = tables_.bin_positions.data();
    const FeatureTables::Root* const roots = tables_.roots.data();
    for (size_t k = 0, half = half_; 2 * k <= half; ++k) {
      const Complex a = Get(frame, positions[k]);
      const Complex b = Get(frame, positions[k == 0 ? 0 : half - k]);
      const Complex even = {a.re + b.re, a.im - b.im};
      const Complex odd = Complex{a.re - b.re, a.im + b.im} * roots[k];
      take(half - k, Complex{even.re - odd.im, {hn::Neg((even.im + odd.re).v)}});
      take(k, MinusITimes(even, odd));
    }
  }

  void MakeFeatures(const Real& log_energy) {
    if (options_.return_raw_fft) return MakeRawFft();
    ForEachBin(
        [power = power_.data()](size_t k, const Complex& bin) { power[k].v = (bin.re * bin.re + bin.im * bin.im).v; });
    if (options_.type == FeatureType::kSpectrogram) {
      for (size_t k = 0; k <= half_; ++k) features_[k] = FlooredLog(power_[k], kEpsilon);
    } else {
      MakeBands();
    }
    if (options_.UsesEnergy()) features_[0] = log_energy;
    const bool has_level =
        options_.type == FeatureType::kMfcc || (options_.type == FeatureType::kFbank && options_.UsesEnergy());
    if (options_.htk_compat && has_level) std::rotate(features_.begin(), features_.begin() + 1, features_.end());
  }

  // Kaldi's packing: the two bins with no imaginary part share the first pair.
  void MakeRawFft() {
    ForEachBin([&](size_t k, const Complex& bin) {
      features_[k == half_ ? 1 : 2 * k] = bin.re;
      if (k % half_ != 0) features_[2 * k + 1] = bin.im;
    });
  }

  void MakeBands() {
    if (!options_.use_power) {
      for (Real& power : power_) power.v = hn::Sqrt(power.v);
    }
    // ReDimNet floors each bin and each band, besides adding the floor.
    const float least = options_.convention == Convention::kReDimNet ? tables_.bands[0].floor * level_ : 0;
    if (least > 0) {
      for (Real& power : power_) power = Floored(power, least);
    }
    SumBands(least);
    const bool is_fbank = options_.type == FeatureType::kFbank;
    const size_t count = tables_.bands.size();
    Real* const to = is_fbank ? &features_[features_.size() - count] : bands_.data();
    const Real* const from = bands_.data();
    const bool takes_log = options_.use_log_fbank;
    const float least_power = least_power_;
    for (size_t i = 0; i < count; ++i) to[i].v = takes_log ? FlooredLog(from[i], least_power).v : from[i].v;
    for (int64_t k = 0; !is_fbank && k < std::ssize(features_); ++k) features_[k] = Dot(tables_.dct.Row(k), to);
  }

  void SumBands(float least) {
    constexpr int kGroup = FeatureTables::kBandsInGroup;
    const Real* const power = power_.data();
    const float* weight = tables_.group_weights.data();
    const float level = level_;
    Real* band = bands_.data();
    for (const FeatureTables::BandGroup& group : tables_.band_groups) {
      Real sums[kGroup];
      for (Real& sum : sums) sum = Splat(0);
      for (int bin = 0; bin < group.bins; ++bin, weight += kGroup) {
        for (int i = 0; i < kGroup; ++i) sums[i] = sums[i] + power[group.first_bins[i] + bin] * weight[i];
      }
      for (int i = 0; i < kGroup; ++i) (band++)->v = (Floored(sums[i], least) + group.floors[i] * level).v;
    }
  }

  static Real Dot(std::span<const float> weights, const Real* values) {
    Real sum = Splat(0);
    for (size_t i = 0; i < weights.size(); ++i) sum = sum + values[i] * weights[i];
    return sum;
  }

  const FeatureTables& tables_;
  const FeatureOptions& options_;
  int first_sample_;
  float least_power_;
  float level_ = 1;
  size_t half_;
  Vector half_window_;  // ForEachBin doubles what it takes.
  std::vector<Real> frame_;
  std::vector<Real> scratch_;
  std::vector<Real> power_;
  std::vector<Real> bands_;
  std::vector<Real> features_;
  Matrix padded_;      // For each lane, the padded copy of a frame that reaches past an end of the audio.
  Vector unused_row_;  // Takes the lanes past the last frame.
};

HWY_FLATTEN Matrix RunKernel(const FeatureTables& tables, std::span<const float> samples) {
  return FrameKernel(tables).Run(samples);
}

}  // namespace
}  // namespace timbre::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace timbre {

Matrix ComputeFrames(const FeatureTables& tables, std::span<const float> samples, InstructionSet instructions) {
  if (tables.options.IsWaveform()) return {std::ssize(samples), 1, {samples.begin(), samples.end()}};
  return TIMBRE_FOR_INSTRUCTIONS(instructions, RunKernel)(tables, samples);
}

}  // namespace timbre
#endif
