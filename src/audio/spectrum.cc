#include "audio/spectrum.h"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <numeric>
#include <span>
#include <unsupported/Eigen/FFT>

namespace timbre {

namespace {

constexpr double kBandHz = 500;
constexpr int kNumBands = 16;
constexpr double kRumbleHz = 125;
// From 1 to 3 kHz, which every channel for speech passes.
constexpr int kFirstReferenceBand = 2;
constexpr int kNumReferenceBands = 4;
// Wideband speech seldom falls further below the reference, and a resampler's leakage seldom comes nearer.
constexpr double kTraceDb = -28;
// Read speech reaches 14 dB or more, and gusts of wind about 7.
constexpr double kLeastVoiceDb = 9;

using Bands = std::array<Vector, kNumBands>;
using BandMeans = std::array<double, kNumBands>;

// The power of each band in each frame of about 30 ms.
Bands BandPowers(const AudioView& audio) {
  thread_local Eigen::FFT<float> fft({}, Eigen::FFT<float>::HalfSpectrum);
  const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(0.02 * audio.rate)));
  Bands powers;
  if (audio.num_samples < size) return powers;
  Vector window(size);
  for (int64_t i = 0; i < size; ++i) window[i] = static_cast<float>(1 - std::cos(2 * std::numbers::pi * i / size));
  std::vector<std::complex<float>> spectrum(size / 2 + 1);
  for (int64_t first = 0; first + size <= audio.num_samples; first += size) {
    Vector frame = audio.read(first, size);
    std::ranges::transform(frame, window, frame.begin(), std::multiplies());
    fft.fwd(spectrum.data(), frame.data(), size);
    for (Vector& band : powers) band.push_back(0);
    const auto lowest = static_cast<int64_t>(std::ceil(kRumbleHz * size / audio.rate));
    for (int64_t bin = lowest; bin < size / 2 && bin * audio.rate / size < kNumBands * kBandHz; ++bin)
      powers.at(static_cast<size_t>(bin * audio.rate / size / kBandHz)).back() += std::norm(spectrum[bin]);
  }
  return powers;
}

double Percentile(Vector values, int percent) {
  const auto place = values.begin() + std::ssize(values) * percent / 100;
  std::ranges::nth_element(values, place);
  return *place;
}

// Steady noise has a mean below 2.5 times its tenth percentile, and speech has one far above.
double PowerAboveNoise(const Vector& powers) {
  return std::max(std::accumulate(powers.begin(), powers.end(), 0.0) / powers.size() - 2.5 * Percentile(powers, 10),
                  0.0);
}

// Multiplies how far the power below 1 kHz swings by its share of all the power that varies.
bool IsVoice(const Bands& bands, const BandMeans& powers) {
  Vector low = bands[0];
  std::ranges::transform(low, bands[1], low.begin(), std::plus());
  const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
  return Percentile(low, 90) * (powers[0] + powers[1]) > std::pow(10, kLeastVoiceDb / 10) * Percentile(low, 10) * total;
}

double BandwidthHz(const BandMeans& powers) {
  const auto reference = std::span(powers).subspan(kFirstReferenceBand, kNumReferenceBands);
  // The strongest band stands in where the reference bands are themselves cut off.
  const double level = std::max(std::accumulate(reference.begin(), reference.end(), 0.0) / kNumReferenceBands,
                                1e-3 * std::ranges::max(powers));
  int bands = kNumBands;
  while (bands > 0 && powers.at(bands - 1) <= level * std::pow(10, kTraceDb / 10)) --bands;
  return bands * kBandHz;
}

}  // namespace

SpeechSpectrum SpeechSpectrum::Of(const AudioView& speech) {
  const Bands bands = BandPowers(speech);
  if (bands[0].empty()) return {};
  BandMeans powers{};
  std::ranges::transform(bands, powers.begin(), PowerAboveNoise);
  return {BandwidthHz(powers), IsVoice(bands, powers)};
}

}  // namespace timbre
