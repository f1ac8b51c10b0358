#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>
#include <numbers>

#include "nnet/autograd.h"
#include "nnet/cpu_loops.h"
#include "nnet/fused.h"

namespace timbre {
namespace {

// e^x for x <= 0, in a form that vectorises. The relative error is under 1e-6 where the result matters.
float Exp(float x) {
  constexpr float kRounder = 0x1.8p23F;
  const float twos = (x < -80 ? -80 : x) * std::numbers::log2e_v<float>;
  const float rounded = twos + kRounder;
  const float r = (twos - (rounded - kRounder)) * std::numbers::ln2_v<float>;
  const float series =
      1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(rounded) + 127) << 23);
}

// The frames of one item at one frequency, [time, channels], with each channel's statistics.
template <class Stored, bool kWeighted>
struct Block {
  // `summary` is [4, blocks, channels].
  Block(const at::Tensor& all_x, const at::Tensor& all_logits, const at::Tensor& summary, int64_t number)
      : frames(all_x.size(3)),
        channels(all_x.size(1)),
        first(number * frames * channels),
        x(Data<Stored>(all_x) + first),
        logits(kWeighted ? Data<Stored>(all_logits) + first : nullptr),
        mean(Data<float>(summary) + number * channels),
        variance(mean + summary.stride(0)),
        highest(variance + summary.stride(0)),
        inverse_sum(highest + summary.stride(0)) {}

  // The frame's softmax weight, before it is normalised by `inverse_sum`.
  float Weight(int64_t at, int64_t channel) const {
    if constexpr (kWeighted) return Exp(Load(logits, at) - highest[channel]);
    return 1;
  }

  // Calls body(index, channel) for each value.
  template <class Body>
  void ForEach(const Body& body) const {
    const int64_t count = channels;
    for (int64_t row = 0; row < frames * count; row += count) {
#pragma omp simd
      for (int64_t channel = 0; channel < count; ++channel) body(row + channel, channel);
    }
  }

  void Summarize() const {
    for (float* sums : {mean, variance, inverse_sum}) std::fill_n(sums, channels, 0);
    if constexpr (kWeighted) {
      std::fill_n(highest, channels, std::numeric_limits<float>::lowest());
      ForEach([*this](int64_t at, int64_t c) {
        const float so_far = highest[c];  // A copy, so that the loop vectorises.
        highest[c] = std::max(so_far, Load(logits, at));
      });
    }
    ForEach([*this](int64_t at, int64_t c) {
      const float weight = Weight(at, c);
      inverse_sum[c] += weight;
      mean[c] += weight * Load(x, at);
    });
    for (int64_t c = 0; c < channels; ++c) {
      inverse_sum[c] = 1 / inverse_sum[c];
      mean[c] *= inverse_sum[c];
    }
    ForEach([*this](int64_t at, int64_t c) {
      const float centred = Load(x, at) - mean[c];
      variance[c] += Weight(at, c) * inverse_sum[c] * centred * centred;
    });
  }

  void Backward(const float* of_mean, const float* of_variance, Stored* of_x, Stored* of_logits) const {
    ForEach([=, *this](int64_t at, int64_t c) {
      const float weight = Weight(at, c) * inverse_sum[c];
      const float centred = Load(x, at) - mean[c];
      Store(of_x, first + at, weight * (of_mean[c] + 2 * of_variance[c] * centred));
      if constexpr (kWeighted)
        Store(of_logits, first + at,
              weight * (of_mean[c] * centred + of_variance[c] * (centred * centred - variance[c])));
    });
  }

  int64_t frames;
  int64_t channels;
  int64_t first;
  const Stored* x;
  const Stored* logits;
  float* mean;
  float* variance;
  float* highest;      // The largest logit.
  float* inverse_sum;  // 1 over the sum of the weights.
};

// Calls body(block, number, Stored) for each block.
template <class Body>
void ForEachBlock(const at::Tensor& x, const at::Tensor& logits, const at::Tensor& summary, const Body& body) {
  WithStorage(x, [&]<class Stored>(Stored stored) {
    WithFlag(logits.defined(), [&](auto weighted) {
      ParallelFor(summary.size(1), [&](int64_t number) {
        body(Block<Stored, decltype(weighted)::value>(x, logits, summary, number), number, stored);
      });
    });
  });
}

struct MomentsFunction : torch::autograd::Function<MomentsFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list forward(AutogradContext* context, const at::Tensor& input, const OptionalTensor& input_logits) {
    const at::Tensor x = Dense(input);
    const at::Tensor logits = Dense(input_logits.value_or(at::Tensor()));
    const at::Tensor summary = at::empty({4, x.size(0) * x.size(2), x.size(1)});
    ForEachBlock(x, logits, summary, [](const auto& block, int64_t, auto) { block.Summarize(); });
    context->save_for_backward({x, logits, summary});
    const at::Tensor shaped = summary.view({4, x.size(0), x.size(2), 1, x.size(1)}).movedim(-1, 2);
    return {shaped[0].clone(), shaped[1].clone()};
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto like = [](const at::Tensor& x) {
      return x.defined() ? at::empty_like(x, at::MemoryFormat::ChannelsLast) : x;
    };
    variable_list result = {like(saved[0]), like(saved[1])};
    const at::Tensor of_mean = Dense(gradients[0]);
    const at::Tensor of_variance = Dense(gradients[1]);
    ForEachBlock(saved[0], saved[1], saved[2], [&]<class Stored>(const auto& block, int64_t number, Stored) {
      block.Backward(Data<float>(of_mean) + number * block.channels, Data<float>(of_variance) + number * block.channels,
                     Data<Stored>(result[0]), Data<Stored>(result[1]));
    });
    return result;
  }
};

}  // namespace

std::pair<at::Tensor, at::Tensor> FusedMoments(const at::Tensor& x, const at::Tensor& logits) {
  const variable_list moments = MomentsFunction::apply(x, IfDefined(logits));
  return {moments[0], moments[1]};
}

}  // namespace timbre
