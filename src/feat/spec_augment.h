#pragma once

#include "base/options.h"
#include "base/random.h"
#include "table/matrix.h"

namespace timbre {

struct SpecAugmentOptions {
  double probability = 0;
  int freq_masks = 1;
  int freq_mask_bins = 8;
  int time_masks = 1;
  int time_mask_frames = 10;

  void Register(Options& options);
};

// Each from its first place to its end.
struct SpecMasks {
  std::vector<std::pair<int64_t, int64_t>> bands;
  std::vector<std::pair<int64_t, int64_t>> frames;
};

SpecMasks DrawMasks(int64_t frames, int64_t bands, const SpecAugmentOptions& options, Random random);

// Park et al. 2019, without time warping. Masked values become the mean of their band, which normalises to 0.
void SpecAugment(Matrix& features, const SpecAugmentOptions& options, Random random);

}  // namespace timbre
