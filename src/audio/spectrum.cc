#include "audio/spectrum.h"

#include <algorithm>
#include <array>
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
// The reference bands span 1 to 3 kHz, which every speech channel passes.
constexpr int kFirstReferenceBand = 2;
constexpr int kNumReferenceBands = 4;
// Bands this far below the reference are empty. Wideband speech is seldom weaker, or resampler leakage stronger.
constexpr double kEmptyBandDb = -28;
// The threshold in IsVoice. Read speech reaches 14 dB or more, and gusts of wind about 7.
constexpr double kLeastVoiceDb = 9;
constexpr double kTelephoneHz = 4000;
// A frame is a whole number of samples at all usual rates, so bins are 25 Hz apart and symmetric about 4 kHz.
constexpr double kFrameSeconds = 0.04;

using Bands = std::array<Vector, kNumBands>;
using BandMeans = std::array<double, kNumBands>;

// Detects beeps and hum from the magnitude spectra below 4 kHz. Each frame is weighted by its power.
class ToneTest {
 public:
  void Add(std::span<const float> magnitudes) {
    Vector powers;
    for (const float magnitude : magnitudes) powers.push_back(magnitude * magnitude);
    const auto peaks = std::min<ptrdiff_t>(kPeakBins, std::ssize(powers));
    std::ranges::nth_element(powers, powers.end() - peaks);
    const double power = std::accumulate(powers.begin(), powers.end(), 0.0);
    total_ += power;
    if (std::accumulate(powers.begin(), powers.end() - peaks, 0.0) < 1e-3 * power) pure_ += power;
    sum_.resize(magnitudes.size());
    for (size_t i = 0; i < sum_.size(); ++i) sum_[i] += magnitudes[i] * std::sqrt(power);
  }

  // True if most frames are one or two sinusoids, or if all share one spectrum. Sentences score up to 0.3 and 0.95.
  bool IsTone() const {
    return pure_ > 0.6 * total_ ||
           std::sqrt(std::inner_product(sum_.begin(), sum_.end(), sum_.begin(), 0.0)) > 0.98 * total_;
  }

 private:
  static constexpr int kPeakBins = 10;
  std::vector<double> sum_;
  double total_ = 0;
  double pure_ = 0;
};

// Detects the spectral image that crude upsampling of 8 kHz audio leaves, from the fine structure at 2 to 3.5 kHz.
class ImagingTest {
 public:
  void Add(std::span<const float> magnitudes, double bin_hz) {
    const int64_t mirror = std::llround(2 * kTelephoneHz / bin_hz);
    const int64_t first = std::llround(2000 / bin_hz);
    if (mirror - first >= std::ssize(magnitudes)) return;
    const double weight = std::accumulate(magnitudes.begin(), magnitudes.end(), 0.0);
    const auto slope = [&](int64_t from, int64_t to) {
      return std::log((magnitudes[to] + 1e-3F) / (magnitudes[from] + 1e-3F));
    };
    for (int64_t bin = first; static_cast<double>(bin) * bin_hz < 3500; ++bin) {
      const double low = slope(bin, bin + 1);
      const double high = slope(mirror - bin, mirror - bin - 1);
      products_ += weight * low * high;
      squares_ += weight * (low * low + high * high) / 2;
    }
  }

  // The correlation is above 0.9 for an image, and seldom above 0.3 for speech.
  bool IsMirrored() const { return products_ > 0.6 * squares_; }

 private:
  double products_ = 0;
  double squares_ = 0;
};

struct FrameStats {
  Bands powers;
  Vector peaks;  // The greatest magnitude of each frame's samples.
  ToneTest tone;
  ImagingTest mirror;
};

FrameStats Analyze(const AudioView& audio) {
  thread_local Eigen::FFT<float> fft({}, Eigen::FFT<float>::HalfSpectrum);
  const int64_t size = std::llround(kFrameSeconds * audio.rate);
  const double bin_hz = audio.rate / static_cast<double>(size);
  const auto bins_below = [&](double hz) { return std::min(static_cast<int64_t>(std::ceil(hz / bin_hz)), size / 2); };
  Vector window(size);
  for (int64_t i = 0; i < size; ++i) window[i] = static_cast<float>(1 - std::cos(2 * std::numbers::pi * i / size));
  std::vector<std::complex<float>> spectrum(size);
  Vector magnitudes(bins_below(kNumBands * kBandHz));
  FrameStats frames;
  for (int64_t first = 0; first + size <= audio.num_samples; first += size) {
    Vector frame = audio.read(first, size);
    frames.peaks.push_back(std::max(std::ranges::max(frame), -std::ranges::min(frame)));
    std::ranges::transform(frame, window, frame.begin(), std::multiplies());
    fft.fwd(spectrum.data(), frame.data(), size);
    for (Vector& band : frames.powers) band.push_back(0);
    for (int64_t bin = bins_below(kRumbleHz); bin < std::ssize(magnitudes); ++bin) {
      magnitudes[bin] = std::sqrt(std::norm(spectrum[bin]));
      frames.powers.at(static_cast<size_t>(static_cast<double>(bin) * bin_hz / kBandHz)).back() +=
          std::norm(spectrum[bin]);
    }
    frames.tone.Add(std::span(magnitudes).first(bins_below(kTelephoneHz)));
    frames.mirror.Add(magnitudes, bin_hz);
  }
  return frames;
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

// The score is the dynamic range of the power below 1 kHz, times that band's share of all non-stationary power.
bool IsVoice(const Bands& bands, const BandMeans& powers) {
  Vector low = bands[0];
  std::ranges::transform(low, bands[1], low.begin(), std::plus());
  const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
  return Percentile(low, 90) * (powers[0] + powers[1]) > std::pow(10, kLeastVoiceDb / 10) * Percentile(low, 10) * total;
}

double BandwidthHz(const BandMeans& powers) {
  const auto reference = std::span(powers).subspan(kFirstReferenceBand, kNumReferenceBands);
  // If the reference bands are themselves filtered out, the level 30 dB below the strongest band is used instead.
  const double level = std::max(std::accumulate(reference.begin(), reference.end(), 0.0) / kNumReferenceBands,
                                1e-3 * std::ranges::max(powers));
  int bands = kNumBands;
  while (bands > 0 && powers.at(bands - 1) <= level * std::pow(10, kEmptyBandDb / 10)) --bands;
  return bands * kBandHz;
}

BandMeans PowersAboveNoise(const Bands& bands) {
  BandMeans powers{};
  std::ranges::transform(bands, powers.begin(), PowerAboveNoise);
  return powers;
}

// Clipping spreads the power of the loudest frames over all frequencies, and leaves the other frames as they were.
bool IsClippedTelephone(const FrameStats& frames) {
  const float limit = 0.7F * std::ranges::max(frames.peaks);
  Bands quieter;
  for (size_t frame = 0; frame < frames.peaks.size(); ++frame) {
    for (size_t band = 0; band < kNumBands && frames.peaks[frame] <= limit; ++band)
      quieter.at(band).push_back(frames.powers.at(band)[frame]);
  }
  const size_t count = quieter[0].size();
  if (count == 0 || 20 * count >= 19 * frames.peaks.size()) return false;
  // Pauses alone say nothing of the bandwidth.
  const BandMeans powers = PowersAboveNoise(quieter);
  return IsVoice(quieter, powers) && BandwidthHz(powers) <= kTelephoneHz;
}

}  // namespace

SpeechSpectrum SpeechSpectrum::Of(const AudioView& speech) {
  const FrameStats frames = Analyze(speech);
  if (frames.peaks.empty()) return {};
  const BandMeans powers = PowersAboveNoise(frames.powers);
  const double bandwidth_hz = BandwidthHz(powers);
  const bool has_spurious_high_band =
      bandwidth_hz > kTelephoneHz && (frames.mirror.IsMirrored() || IsClippedTelephone(frames));
  return {has_spurious_high_band ? kTelephoneHz : bandwidth_hz, has_spurious_high_band,
          IsVoice(frames.powers, powers) && !frames.tone.IsTone()};
}

}  // namespace timbre
