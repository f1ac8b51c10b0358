#include "feat/tables.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace timbre {

namespace {

using std::numbers::pi;

double WindowAt(const FeatureOptions& options, double angle) {
  const double hann = 0.5 - 0.5 * std::cos(angle);
  switch (options.window_type) {
    case WindowType::kPovey: return std::pow(hann, 0.85);
    case WindowType::kHamming: return 0.54 - 0.46 * std::cos(angle);
    case WindowType::kHanning: return hann;
    case WindowType::kSine: return std::sin(angle / 2);
    case WindowType::kBlackman: return hann + (0.5 - options.blackman_coeff) * (std::cos(2 * angle) - 1);
    case WindowType::kRectangular: break;
  }
  return 1;
}

// The mel scale is in single precision, as in Kaldi, so that the bands' edges round the same way.
float Mel(float hz) { return 1127 * std::log(1 + hz / 700); }
float Hertz(float mel) { return 700 * (std::exp(mel / 1127) - 1); }

// Piecewise linear VTLN: divides frequencies between two knees by the warp, and joins the knees to the fixed ends.
void WarpEdges(const FeatureOptions& options, float high_hz, Vector& edges_mel) {
  const float low_hz = options.low_freq_hz;
  const float warp = options.vtln_warp;
  const float low_knee = options.vtln_low_hz * std::max(1.0F, warp);
  const float high_knee =
      (options.vtln_high_hz + (options.vtln_high_hz < 0 ? options.sample_frequency / 2 : 0)) * std::min(1.0F, warp);
  if (low_knee <= low_hz || high_knee <= low_knee || std::max(high_knee, high_knee / warp) >= high_hz) {
    throw UsageError("vtln-low and vtln-high must lie in order between low-freq and high-freq");
  }
  const auto towards = [&](float end, float knee, float hz) {
    return end + (knee / warp - end) / (knee - end) * (hz - end);
  };
  for (float& edge : edges_mel) {
    const float hz = Hertz(edge);
    if (hz < low_knee) {
      edge = Mel(towards(low_hz, low_knee, hz));
    } else {
      edge = Mel(hz < high_knee ? hz / warp : towards(high_hz, high_knee, hz));
    }
  }
}

// SpeechBrain's filters: triangles symmetric in Hz, each reaching down to its lower neighbour's centre.
std::vector<FeatureTables::Band> SymmetricBands(const FeatureOptions& options, const Vector& edges_mel) {
  const float bin_hz = options.sample_frequency / options.FftLength();
  std::vector<FeatureTables::Band> bands(options.num_mel_bins);
  for (size_t i = 0; i < bands.size(); ++i) {
    const float low_hz = Hertz(edges_mel[i]);
    const float centre_hz = Hertz(edges_mel[i + 1]);
    bands[i].first_bin = static_cast<int>(std::ceil(low_hz / bin_hz));
    for (int bin = bands[i].first_bin; bin <= options.FftLength() / 2 && bin * bin_hz < 2 * centre_hz - low_hz; ++bin)
      bands[i].weights.push_back(std::max(0.0F, 1 - std::abs(bin * bin_hz - centre_hz) / (centre_hz - low_hz)));
  }
  return bands;
}

// Slaney's scale, which is linear up to 1 kHz and logarithmic from there.
double SlaneyMel(double hz) { return hz < 1000 ? hz * 0.015 : 15 + 27 * std::log(hz / 1000) / std::log(6.4); }
double SlaneyHertz(double mel) { return mel < 15 ? mel / 0.015 : 1000 * std::pow(6.4, (mel - 15) / 27); }

// Triangles whose sides are straight in Hz. Whisper's are spaced on Slaney's scale, and each has an area of 1.
std::vector<FeatureTables::Band> LinearBands(const FeatureOptions& options, double high_hz, const Vector& edges_mel) {
  const bool is_slaney = options.convention == Convention::kWhisper;
  const auto edge_hz = [&](int i) {
    const double share = static_cast<double>(i) / (options.num_mel_bins + 1);
    return is_slaney ? SlaneyHertz(std::lerp(SlaneyMel(options.low_freq_hz), SlaneyMel(high_hz), share))
                     : Hertz(edges_mel[i]);
  };
  const double bin_hz = options.sample_frequency / options.FftLength();
  std::vector<FeatureTables::Band> bands(options.num_mel_bins);
  for (int i = 0; i < options.num_mel_bins; ++i) {
    const double low = edge_hz(i);
    const double centre = edge_hz(i + 1);
    const double high = edge_hz(i + 2);
    bands[i].first_bin = static_cast<int>(std::ceil(low / bin_hz));
    for (int bin = bands[i].first_bin; bin <= options.FftLength() / 2 && bin * bin_hz < high; ++bin) {
      const double weight = std::min((bin * bin_hz - low) / (centre - low), (high - bin * bin_hz) / (high - centre));
      bands[i].weights.push_back(static_cast<float>(is_slaney ? weight * 2 / (high - low) : weight));
    }
  }
  return bands;
}

// Triangles on the mel scale, each reaching from one neighbour's centre to the other's.
std::vector<FeatureTables::Band> MelBands(const FeatureOptions& options) {
  const float nyquist_hz = options.sample_frequency / 2;
  const float high_hz = options.high_freq_hz + (options.high_freq_hz > 0 ? 0 : nyquist_hz);
  if (high_hz <= options.low_freq_hz || high_hz > nyquist_hz) {
    throw UsageError("low-freq and high-freq give {} to {} Hz, which is not a range within 0 to {} Hz",
                     options.low_freq_hz, high_hz, nyquist_hz);
  }
  const float step = (Mel(high_hz) - Mel(options.low_freq_hz)) / (options.num_mel_bins + 1);
  Vector edges(options.num_mel_bins + 2);
  for (size_t i = 0; i < edges.size(); ++i) edges[i] = Mel(options.low_freq_hz) + i * step;
  if (options.vtln_warp != 1) WarpEdges(options, high_hz, edges);
  if (options.convention == Convention::kSpeechBrain) return SymmetricBands(options, edges);
  if (options.convention == Convention::kWhisper || options.convention == Convention::kTorchaudio)
    return LinearBands(options, high_hz, edges);

  const float bin_hz =
      options.sample_frequency / (options.FftLength() - (options.convention == Convention::kReDimNet ? 2 : 0));
  Vector bin_mels(options.FftLength() / 2);
  for (size_t bin = 0; bin < bin_mels.size(); ++bin) bin_mels[bin] = Mel(bin_hz * bin);

  std::vector<FeatureTables::Band> bands(options.num_mel_bins);
  for (size_t i = 0; i < bands.size(); ++i) {
    auto mel = std::ranges::upper_bound(bin_mels, edges[i]);
    bands[i].first_bin = static_cast<int>(mel - bin_mels.begin());
    for (; mel != bin_mels.end() && *mel < edges[i + 2]; ++mel) {
      bands[i].weights.push_back(std::min((*mel - edges[i]) / (edges[i + 1] - edges[i]),
                                          (edges[i + 2] - *mel) / (edges[i + 2] - edges[i + 1])));
    }
    if (bands[i].weights.empty())
      throw UsageError("mel band {} holds no FFT bin. Lower num-mel-bins, or raise frame-length", i);
  }
  return bands;
}

double FloorOf(const FeatureTables::Band& band, const FeatureOptions& options, const Vector& window) {
  if (options.convention == Convention::kTorchaudio) return 1e-6;
  if (options.convention == Convention::kReDimNet) return 1e-8;
  const double emphasis = options.preemphasis;
  double gain = 0;
  for (int bin = band.first_bin; const float weight : band.weights)
    gain += weight * (1 + emphasis * emphasis - 2 * emphasis * std::cos(2 * pi * bin++ / options.FftLength()));
  const double deviation = options.noise_floor * options.full_scale / kFullScale;
  return gain * deviation * deviation * std::inner_product(window.begin(), window.end(), window.begin(), 0.0);
}

// The orthonormal DCT-II, with liftering.
Matrix DctMatrix(const FeatureOptions& options) {
  Matrix dct(options.num_ceps, options.num_mel_bins);
  const double lifter = options.cepstral_lifter;
  for (int k = 0; k < options.num_ceps; ++k) {
    const double lift = lifter == 0 ? 1 : 1 + lifter / 2 * std::sin(pi * k / lifter);
    const double scale = lift * std::sqrt((k == 0 && !options.htk_compat ? 1.0 : 2.0) / options.num_mel_bins);
    for (int band = 0; band < options.num_mel_bins; ++band) {
      dct(k, band) = static_cast<float>(scale * std::cos(pi * k * (band + 0.5) / options.num_mel_bins));
    }
  }
  return dct;
}

std::vector<int> Radices(int length) {
  std::vector<int> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int radix = 2; length > 1; ++radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return radices;
}

// Decimation in frequency leaves the bins in digit-reversed order.
int PositionOfBin(int bin, int length, const std::vector<int>& radices) {
  int place = 0;
  for (const int radix : radices) {
    length /= radix;
    place += bin % radix * length;
    bin /= radix;
  }
  return place;
}

void GroupBands(FeatureTables& tables) {
  constexpr size_t kGroup = FeatureTables::kBandsInGroup;
  const int all_bins = tables.options.FftLength() / 2 + 1;
  for (size_t first = 0; first < tables.bands.size(); first += kGroup) {
    const auto bands = std::span(tables.bands).subspan(first, std::min(kGroup, tables.bands.size() - first));
    FeatureTables::BandGroup& group = tables.band_groups.emplace_back();
    for (const FeatureTables::Band& band : bands) group.bins = std::max<int>(group.bins, std::ssize(band.weights));
    const size_t start = tables.group_weights.size();
    tables.group_weights.resize(start + kGroup * group.bins);
    for (size_t i = 0; i < bands.size(); ++i) {
      group.first_bins[i] = std::min(bands[i].first_bin, all_bins - group.bins);
      group.floors[i] = bands[i].floor;
      for (size_t bin = bands[i].first_bin - group.first_bins[i]; const float weight : bands[i].weights)
        tables.group_weights[start + kGroup * bin++ + i] = weight;
    }
  }
}

}  // namespace

FeatureTables::FeatureTables(const FeatureOptions& feature_options) : options(feature_options) {
  options.Validate();
  if (options.IsWaveform()) return;
  const int frame_length = options.FrameLength();
  const bool is_symmetric = options.convention == Convention::kKaldi || options.convention == Convention::kReDimNet;
  const int period = frame_length - (is_symmetric ? 1 : 0);
  for (int i = 0; i < frame_length; ++i) window.push_back(static_cast<float>(WindowAt(options, 2 * pi * i / period)));
  if (options.type != FeatureType::kSpectrogram) bands = MelBands(options);
  for (Band& band : bands) band.floor = static_cast<float>(FloorOf(band, options, window));
  GroupBands(*this);
  if (options.type == FeatureType::kMfcc) dct = DctMatrix(options);

  const int length = options.FftLength();
  radices = Radices(length / 2);
  for (int k = 0; k < length; ++k)
    roots.push_back(
        {static_cast<float>(std::cos(2 * pi * k / length)), static_cast<float>(-std::sin(2 * pi * k / length))});
  for (int bin = 0; bin < length / 2; ++bin) bin_positions.push_back(PositionOfBin(bin, length / 2, radices));
}

}  // namespace timbre
