// GPU kernels for the pooling and the loss. See thread_group.h.
#pragma once

#include "nnet/thread_group.h"

namespace timbre {

// The mean and variance over each item's unpadded frames, or their gradient. Each thread handles a channel.
struct PoolingKernel {
  static constexpr int64_t kTile = 256;
  int64_t batch = 0;
  int64_t bands = 0;
  int64_t frames = 0;
  int64_t channels = 0;
  const int64_t* lengths = nullptr;  // [batch]; null if no item is padded.
  Floats x;                          // [batch, bands, frames, channels]
  Floats weights;                    // Shaped like x; null for uniform weights.
  float* moments = nullptr;          // [2, batch, bands, channels]: written forward, and read backward.
  const float* gradient = nullptr;   // The moments' gradient; null in the forward pass.
  Floats x_gradient;
  Floats weight_gradient;

  TIMBRE_HOST_DEVICE int64_t Tiles() const { return (channels + kTile - 1) / kTile; }
  int64_t Items() const { return batch * bands * Tiles(); }
  static int64_t ScratchSize() { return 0; }

  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void operator()(int64_t item, const ThreadGroup& group) const {
    const int64_t row = item / Tiles();
    const int64_t tile_start = item % Tiles() * kTile;
    const int64_t length = lengths != nullptr ? lengths[row / bands] : frames;
    for (int64_t c = tile_start + group.Index(); c < tile_start + kTile && c < channels; c += group.Size()) {
      if (gradient == nullptr) {
        Forward(row * frames * channels + c, length, row * channels + c);
      } else {
        Backward(row * frames * channels + c, length, row * channels + c);
      }
    }
  }

  TIMBRE_HOST_DEVICE float Weight(int64_t at, int64_t length) const {
    return weights.data != nullptr ? weights.Get(at) : 1.0F / length;
  }

  TIMBRE_HOST_DEVICE void Forward(int64_t first, int64_t length, int64_t place) const {
    const int64_t end = first + length * channels;
    float mean = 0;
    float variance = 0;
    for (int64_t at = first; at < end; at += channels) mean += Weight(at, length) * x.Get(at);
    for (int64_t at = first; at < end; at += channels)
      variance += Weight(at, length) * (x.Get(at) - mean) * (x.Get(at) - mean);
    moments[place] = mean;
    moments[batch * bands * channels + place] = variance;
  }

  // The variance depends on the mean only as far as the weights do not add up to 1.
  TIMBRE_HOST_DEVICE void Backward(int64_t first, int64_t length, int64_t place) const {
    const int64_t end = first + length * channels;
    const float mean = moments[place];
    const float variance_gradient = gradient[batch * bands * channels + place];
    float mean_gradient = gradient[place];
    if (weights.data != nullptr) {
      for (int64_t at = first; at < end; at += channels)
        mean_gradient -= 2 * variance_gradient * weights.Get(at) * (x.Get(at) - mean);
    }
    for (int64_t at = first; at < first + frames * channels; at += channels) {
      const float centred = x.Get(at) - mean;
      x_gradient.Set(at, at < end ? Weight(at, length) * (mean_gradient + 2 * variance_gradient * centred) : 0);
      if (weights.data != nullptr)
        weight_gradient.Set(at, at < end ? mean_gradient * x.Get(at) + variance_gradient * centred * centred : 0);
    }
  }
};

// Cross-entropy after a margin on the target, with its gradient, for one row of cosines.
struct MarginLossKernel {
  int64_t batch = 0;
  int64_t classes = 0;
  const float* cosines = nullptr;
  const int64_t* labels = nullptr;
  bool angular = true;
  float margin = 0;
  float scale = 1;
  float smoothing = 0;
  float* gradient = nullptr;  // [batch, classes]
  float* results = nullptr;   // [2, batch]: the loss, and how many classes score at least as high as the target.

  int64_t Items() const { return batch; }
  static int64_t ScratchSize() { return 0; }

  // Returns the target's cosine with the margin, as in loss.cc, and sets `slope` to its derivative.
  TIMBRE_HOST_DEVICE float WithMargin(float cosine, float& slope) const {
    constexpr float kFloor = 1e-7F;
    slope = 1;
    if (!angular) return cosine - margin;
    if (cosine <= -cosf(margin)) return cosine - (1 - cosf(margin));
    const float square = 1 - cosine * cosine;
    const float sine = sqrtf(fmaxf(square, kFloor));
    slope = cosf(margin) + (square >= kFloor ? sinf(margin) * cosine / sine : 0);
    return cosine * cosf(margin) - sine * sinf(margin);
  }

  template <class ThreadGroup>
  TIMBRE_HOST_DEVICE void operator()(int64_t row, const ThreadGroup& group) const {
    const float* const in = cosines + row * classes;
    const int64_t label = labels[row];
    float slope = 1;
    const float target = scale * WithMargin(in[label], slope);
    const auto logit = [&](int64_t c) { return c == label ? target : scale * in[c]; };
    float highest = target;
    float total = 0;
    float target_rank = 0;
    for (int64_t c = group.Index(); c < classes; c += group.Size()) {
      highest = fmaxf(highest, logit(c));
      total += logit(c);
      target_rank += in[c] >= in[label] ? 1 : 0;
    }
    highest = group.Max(highest);
    total = group.Sum(total);
    target_rank = group.Sum(target_rank);
    float sum = 0;
    for (int64_t c = group.Index(); c < classes; c += group.Size()) sum += expf(logit(c) - highest);
    const float log_sum = highest + logf(group.Sum(sum));
    for (int64_t c = group.Index(); c < classes; c += group.Size()) {
      const float excess = expf(logit(c) - log_sum) - smoothing / classes;
      gradient[row * classes + c] = scale * (c == label ? (excess - (1 - smoothing)) * slope : excess);
    }
    if (group.Index() != 0) return;
    results[row] = log_sum - (1 - smoothing) * target - smoothing * total / classes;
    results[batch + row] = target_rank;
  }
};

}  // namespace timbre
