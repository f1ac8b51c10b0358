#pragma once

#include <array>
#include <vector>

#include "feat/feature_options.h"
#include "table/matrix.h"

namespace timbre {

// The window, mel filters, DCT and FFT constants that CPU and GPU kernels need, precomputed from the options.
struct FeatureTables {
  explicit FeatureTables(const FeatureOptions& feature_options);

  // A mel band's weights, from its first bin on.
  struct Band {
    int first_bin = 0;
    Vector weights;
    float floor = 0;  // Added before the log.
  };

  // Adjacent bands that the CPU sums side by side, each padded with zero weights to the same number of bins.
  static constexpr int kBandsInGroup = 4;
  struct BandGroup {
    int bins = 0;
    std::array<int, kBandsInGroup> first_bins{};
    std::array<float, kBandsInGroup> floors{};
  };

  // A twiddle factor, exp(-2 pi i k / n).
  struct Root {
    float re;
    float im;
  };

  FeatureOptions options;
  Vector window;
  std::vector<Band> bands;
  std::vector<BandGroup> band_groups;
  Vector group_weights;  // [group][bin][band in the group]
  Matrix dct;            // [num_ceps, num_mel_bins]: the DCT, liftered.

  // A real FFT of length n is done as an in-place complex one of length n / 2.
  std::vector<int> radices;
  std::vector<Root> roots;         // k from 0 to n - 1.
  std::vector<int> bin_positions;  // Where the complex FFT leaves each bin.
};

}  // namespace timbre
