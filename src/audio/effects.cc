#include "audio/effects.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "audio/fft_filter.h"
#include "audio/resample.h"
#include "base/vectorize.h"
#include "table/dot.h"

namespace timbre {
namespace {

constexpr int kQuantileBits = 12;

// Evenly spaced quantiles of the normal distribution, with variance 1. Drawing from them is many times as fast as
// computing a variate.
const Vector& GaussianQuantiles() {
  static const Vector quantiles = [] {
    Vector values(size_t{1} << kQuantileBits);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(boost::math::erf_inv((2.0 * i + 1) / values.size() - 1));
    SetPower(values, 1);
    return values;
  }();
  return quantiles;
}

// Applies one second-order section of a Butterworth filter, designed by the bilinear transform.
void Filter(Wave& wave, bool high_pass, double corner_hz, double quality) {
  const double k = std::tan(std::numbers::pi * corner_hz / wave.rate);
  const double norm = 1 / (1 + k / quality + k * k);
  const double b0 = high_pass ? norm : k * k * norm;
  const double b1 = high_pass ? -2 * b0 : 2 * b0;
  const double a1 = 2 * (k * k - 1) * norm;
  const double a2 = (1 - k / quality + k * k) * norm;
  double first = 0;
  double second = 0;
  for (float& sample : wave.samples) {
    const double in = sample + 1e-20;  // Keeps the state from decaying into slow subnormal numbers.
    const double out = b0 * in + first;
    first = b1 * in - a1 * out + second;
    second = b0 * in - a2 * out;
    sample = static_cast<float>(out);
  }
}

}  // namespace

double Power(std::span<const float> samples) { return Dot(samples, samples) / std::max<size_t>(samples.size(), 1); }

float Peak(std::span<const float> samples) {
  // Magnitudes order as their bits do, with NaN above all, and integers let the loop vectorise.
  return std::bit_cast<float>(Vectorized([samples] {
    int32_t most = 0;
    for (const float sample : samples) most = std::max(most, std::bit_cast<int32_t>(std::abs(sample)));
    return most;
  }));
}

void Scale(std::span<float> samples, float gain) {
  if (gain == 1) return;
  Vectorized([=] {
    for (float& sample : samples) sample *= gain;
  });
}

void SetPower(std::span<float> samples, double power) {
  constexpr double kSilence = 1e-30;
  const double present = Power(samples);
  const auto gain = present > kSilence ? static_cast<float>(std::sqrt(power / present)) : 0.0F;
  Scale(samples, gain);
}

void MixAtSnr(Vector& samples, Vector noise, double snr_db) {
  SetPower(noise, Power(samples) * std::pow(10, -snr_db / 10));
  std::ranges::transform(samples, noise, samples.begin(), std::plus());
}

void AddGaussianNoise(std::span<float> samples, float deviation, Random& random) {
  static_assert(kNoiseSamplesPerDraw == 64 / kQuantileBits);
  const Vector& quantiles = GaussianQuantiles();
  const auto draw = [&](size_t first, size_t count) {
    uint64_t bits = random.Next();
    for (size_t i = 0; i < count; ++i, bits >>= kQuantileBits)
      samples[first + i] += deviation * quantiles[bits & ((1U << kQuantileBits) - 1)];
  };
  size_t first = 0;
  for (; first + kNoiseSamplesPerDraw <= samples.size(); first += kNoiseSamplesPerDraw)
    draw(first, kNoiseSamplesPerDraw);
  if (first < samples.size()) draw(first, samples.size() - first);
}

Vector ColouredNoise(int64_t count, Random& random) {
  Vector noise(count);
  AddGaussianNoise(noise, 1, random);
  const auto pole = static_cast<float>(1 - std::pow(0.01, random.Uniform()));
  for (int64_t i = 1; i < count; ++i) noise[i] += pole * noise[i - 1];
  return noise;
}

int64_t HighestPeak(const Vector& response) {
  return std::ranges::find(response, Peak(response), [](float value) { return std::abs(value); }) - response.begin();
}

void Reverberate(Vector& samples, const Vector& response) {
  const double power = Power(samples);
  const Vector convolved = Convolve(samples, response);
  std::copy_n(convolved.begin() + HighestPeak(response), samples.size(), samples.begin());
  SetPower(samples, power);
}

Vector SimulateRoom(double rate, Random& random) {
  const double length_m = random.Uniform(3, 12);
  const double width_m = random.Uniform(3, 10);
  const double height_m = random.Uniform(2.4, 4);
  const double distance_m = random.Uniform(0.3, 3);
  const double absorption_m2 =
      random.Uniform(0.18, 0.7) * 2 * (length_m * width_m + length_m * height_m + width_m * height_m);
  const double rt60_seconds = 0.161 * length_m * width_m * height_m / absorption_m2;

  Vector response(static_cast<size_t>(rt60_seconds * rate));
  const auto tail = std::span(response).subspan(1 + static_cast<size_t>(random.Uniform(0.002, 0.01) * rate));
  AddGaussianNoise(tail, 1, random);
  const double decay = std::pow(1e-3, 1.0 / response.size());
  const double damping = random.Uniform(0.3, 0.9) / tail.size();
  double level = 1;
  double smoothed = 0;
  for (size_t i = 0; i < tail.size(); ++i, level *= decay) {
    smoothed += (1 - damping * i) * (tail[i] - smoothed);
    tail[i] = static_cast<float>(level * smoothed);
  }
  // Sets the ratio of the diffuse field's energy to the direct sound's.
  SetPower(tail, 16 * std::numbers::pi * distance_m * distance_m / absorption_m2 / tail.size());
  response[0] = 1;
  return response;
}

Wave TelephoneBand(Wave wave, int order) {
  constexpr double kLineRate = 8000;
  const double rate = wave.rate;
  const size_t count = wave.samples.size();
  Wave line{ConvertRate(wave.samples, rate, kLineRate), kLineRate};
  for (int pole = 1; pole < order; pole += 2) {
    // To four places, as tables give it, so that a run that is resumed draws the same samples in any release.
    const double quality = std::round(1e4 / (2 * std::cos(std::numbers::pi * pole / (2 * order)))) / 1e4;
    Filter(line, /*high_pass=*/true, 300, quality);
    Filter(line, /*high_pass=*/false, 3400, quality);
  }
  wave.samples = ConvertRate(line.samples, kLineRate, rate);
  wave.samples.resize(count);
  return wave;
}

}  // namespace timbre
