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

// The ranges [begin, end) of bands and of frames to mask.
struct SpecMasks {
  std::vector<std::pair<int64_t, int64_t>> bands;
  std::vector<std::pair<int64_t, int64_t>> frames;
};

SpecMasks DrawMasks(int64_t frames, int64_t bands, const SpecAugmentOptions& options, Random random);

// SpecAugment (Park et al. 2019) without time warping. A masked value becomes its band's mean, which normalises to 0.
void SpecAugment(Matrix& features, const SpecAugmentOptions& options, Random random);

}  // namespace timbre
