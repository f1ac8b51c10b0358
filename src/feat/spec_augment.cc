#include "feat/spec_augment.h"

#include <algorithm>

namespace timbre {

void SpecAugmentOptions::Register(Options& options) {
  options.Add("spec-augment-probability", &probability, "Share of items whose features are masked", {0, 1});
  options.Add("freq-masks", &freq_masks, "Masks over frequency", {0, 1000});
  options.Add("freq-mask-bins", &freq_mask_bins, "Greatest width of one", {1});
  options.Add("time-masks", &time_masks, "Masks over time", {0, 1000});
  options.Add("time-mask-frames", &time_mask_frames, "Greatest length of one", {1});
}

SpecMasks DrawMasks(int64_t frames, int64_t bands, const SpecAugmentOptions& options, Random random) {
  SpecMasks masks;
  if (random.Uniform() >= options.probability || frames * bands == 0) return masks;
  const auto draw = [&](int64_t most, int64_t size) {
    const int64_t width = 1 + random.Below(std::min(most, size));
    const int64_t first = random.Below(size - width + 1);
    return std::pair(first, first + width);
  };
  for (int i = 0; i < options.freq_masks; ++i) masks.bands.push_back(draw(options.freq_mask_bins, bands));
  for (int i = 0; i < options.time_masks; ++i) masks.frames.push_back(draw(options.time_mask_frames, frames));
  return masks;
}

void SpecAugment(Matrix& features, const SpecAugmentOptions& options, Random random) {
  const SpecMasks masks = DrawMasks(features.Rows(), features.Cols(), options, random);
  if (masks.bands.empty() && masks.frames.empty()) return;
  std::vector<double> sums(features.Cols());
  for (int64_t row = 0; row < features.Rows(); ++row)
    std::ranges::transform(sums, features.Row(row), sums.begin(), std::plus());
  const auto mask = [&](std::pair<int64_t, int64_t> rows, std::pair<int64_t, int64_t> cols) {
    for (int64_t row = rows.first; row < rows.second; ++row) {
      for (int64_t col = cols.first; col < cols.second; ++col)
        features(row, col) = static_cast<float>(sums[col] / features.Rows());
    }
  };
  for (const auto& bands : masks.bands) mask({0, features.Rows()}, bands);
  for (const auto& frames : masks.frames) mask(frames, {0, features.Cols()});
}

}  // namespace timbre
