#include <ATen/TensorOperators.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "nnet/autograd.h"
#include "nnet/cpu_loops.h"
#include "nnet/sync_batch_norm.h"
#include "nnet/tensor_all_reducer.h"

namespace timbre {
namespace {

// Splits a tensor into runs of whole positions, long enough to fill SIMD vectors however few the channels are. The runs
// are divided into a fixed number of parts, so sums do not depend on the number of threads.
class Runs {
 public:
  explicit Runs(const at::Tensor& x)
      : channels_(x.size(1)), width_(channels_ * ((kLeastWidth - 1) / channels_ + 1)), size_(x.numel()) {}

  // Repeats `values`, [channels], to the length of a run.
  at::Tensor Tile(const at::Tensor& values) const { return values.to(at::kFloat).repeat({width_ / channels_}); }

  // Calls body(first, length, part) for each run.
  template <class Body>
  void ForEach(const Body& body) const {
    const int64_t count = (size_ - 1) / width_ + 1;
    ParallelFor(kParts, [&](int64_t part) {
      for (int64_t run = count * part / kParts; run < count * (part + 1) / kParts; ++run)
        body(run * width_, std::min(width_, size_ - run * width_), part);
    });
  }

  // Returns two sums for each channel, [2, channels] in double, accumulated by body(first, length, sums, other_sums).
  template <class Body>
  at::Tensor Sum(const Body& body) const {
    const at::Tensor sums = at::zeros({kParts, 2, width_});
    float* const data = Data<float>(sums);
    ForEach([&](int64_t first, int64_t length, int64_t part) {
      body(first, length, data + 2 * part * width_, data + (2 * part + 1) * width_);
    });
    return sums.view({kParts, 2, -1, channels_}).sum(at::IntArrayRef{0, 2}, false, at::kDouble);
  }

 private:
  static constexpr int64_t kLeastWidth = 512;
  static constexpr int64_t kParts = 32;
  int64_t channels_;
  int64_t width_;
  int64_t size_;
};

// NaN propagates, so that a bad step is noticed.
float Floored(float value, float floor) { return value < floor ? floor : value; }
float FloorOf(bool relu) { return relu ? 0 : -std::numeric_limits<float>::infinity(); }

// The mean and variance of the floored values. Summing around an estimate of the mean avoids cancellation.
std::pair<at::Tensor, at::Tensor> Statistics(const at::Tensor& x, float floor) {
  const Runs runs(x);
  const at::Tensor positions = x.movedim(1, -1).reshape({-1, x.size(1)});
  const int64_t count = positions.size(0);
  const at::Tensor rough = positions.slice(0, 0, count, count / 61 + 1).to(at::kFloat).clamp_min(floor).mean(0);
  const at::Tensor tiled = runs.Tile(rough);
  at::Tensor sums;
  WithStorage(x, [&]<class Stored>(Stored) {
    sums = runs.Sum([floor, in = Data<Stored>(x), centre = Data<float>(tiled)](int64_t first, int64_t length,
                                                                               float* sum, float* squares) {
#pragma omp simd
      for (int64_t i = 0; i < length; ++i) {
        const float value = Floored(Load(in, first + i), floor) - centre[i];
        sum[i] += value;
        squares[i] += value * value;
      }
    });
  });
  const at::Tensor offset = sums[0] / count;
  return {rough + offset, (sums[1] / count - offset.square()).clamp_min(0)};
}

// max(scale * max(x, before) + shift + residual, after).
at::Tensor Apply(const FusedNormInputs& inputs, const at::Tensor& x, const at::Tensor& scales,
                 const at::Tensor& shifts) {
  const Runs runs(x);
  const at::Tensor residual = Dense(inputs.residual);
  const at::Tensor tiled_scales = runs.Tile(scales);
  const at::Tensor tiled_shifts = runs.Tile(shifts);
  at::Tensor y = at::empty_like(x, at::MemoryFormat::ChannelsLast);
  WithStorage(x, [&]<class Stored>(Stored) {
    WithFlag(residual.defined(), [&](auto adds) {
      runs.ForEach([before = FloorOf(inputs.relu_before), after = FloorOf(inputs.relu_after), in = Data<Stored>(x),
                    other = Data<Stored>(residual), out = Data<Stored>(y), scale = Data<float>(tiled_scales),
                    shift = Data<float>(tiled_shifts)](int64_t first, int64_t length, int64_t) {
#pragma omp simd
        for (int64_t i = 0; i < length; ++i) {
          float value = scale[i] * Floored(Load(in, first + i), before) + shift[i];
          if constexpr (decltype(adds)::value) value += Load(other, first + i);
          Store(out, first + i, Floored(value, after));
        }
      });
    });
  });
  return y;
}

// The inputs of the backward pass's two loops. kGated is true if a ReLU follows the norm.
template <class Stored, bool kGated>
struct BackwardInputs {
  const Stored* x;
  const Stored* y;
  const Stored* y_gradient;
  const float* mean;
  float floor;

  float Centred(int64_t first, int64_t i) const { return Floored(Load(x, first + i), floor) - mean[i]; }
  // The gradient before the last ReLU.
  float Gradient(int64_t at) const {
    const float gradient = Load(y_gradient, at);
    if constexpr (kGated) return Load(y, at) > 0 ? gradient : 0;
    return gradient;
  }
};

// With per-channel `factors` {a, b, c}, the gradient of x is a * (the gradient of y) + b * (x - mean) + c.
template <class Stored, bool kGated>
void ComputeInputGradients(const BackwardInputs<Stored, kGated>& flow, const std::array<at::Tensor, 3>& factors,
                           const at::Tensor& x_gradient, const at::Tensor& residual_gradient) {
  const Runs runs(x_gradient);
  const std::array tiled = {runs.Tile(factors[0]), runs.Tile(factors[1]), runs.Tile(factors[2])};
  WithFlag(kGated && residual_gradient.defined(), [&](auto adds) {
    runs.ForEach([flow, out = Data<Stored>(x_gradient), other = Data<Stored>(residual_gradient),
                  a = Data<float>(tiled[0]), b = Data<float>(tiled[1]),
                  c = Data<float>(tiled[2])](int64_t first, int64_t length, int64_t) {
#pragma omp simd
      for (int64_t i = 0; i < length; ++i) {
        const float gradient = flow.Gradient(first + i);
        const float value = a[i] * gradient + b[i] * flow.Centred(first, i) + c[i];
        if constexpr (decltype(adds)::value) Store(other, first + i, gradient);
        Store(out, first + i, Load(flow.x, first + i) > flow.floor ? value : 0);
      }
    });
  });
}

struct NormFunction : torch::autograd::Function<NormFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const OptionalTensor& weight,
                            const OptionalTensor& bias, const OptionalTensor& residual, const FusedNormInputs* inputs) {
    const at::Tensor x = Dense(input);
    const auto [own_mean, own_variance] = Statistics(x, FloorOf(inputs->relu_before));
    const auto [mean, variance, count] = UpdateNormStatistics(*inputs, own_mean, own_variance);
    const at::Tensor inverse = (variance + inputs->epsilon).rsqrt();
    const at::Tensor scales = weight ? inverse * *weight : inverse;
    at::Tensor y = Apply(*inputs, x, scales, bias ? *bias - mean * scales : -mean * scales);
    context->save_for_backward({x, inputs->relu_after ? y : at::Tensor(), mean, inverse, scales, count});
    context->saved_data["adder"] = reinterpret_cast<int64_t>(inputs->reducer);
    context->saved_data["flags"] = std::tuple(inputs->relu_before, weight.has_value(), residual.has_value());
    return y;
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& [x, y, mean, inverse, scales] = std::tie(saved[0], saved[1], saved[2], saved[3], saved[4]);
    const auto [relu_before, affine, adds] = context->saved_data["flags"].to<std::tuple<bool, bool, bool>>();
    auto* const reducer = std::bit_cast<TensorAllReducer*>(context->saved_data["adder"].toInt());
    const Runs runs(x);
    const at::Tensor y_gradient = Dense(gradients[0]);
    const at::Tensor tiled_mean = runs.Tile(mean);
    const auto fresh = [&] { return at::empty_like(x, at::MemoryFormat::ChannelsLast); };
    variable_list result = {fresh(), {}, {}, {}, {}};
    if (adds) result[3] = y.defined() ? fresh() : y_gradient;
    WithStorage(x, [&]<class Stored>(Stored) {
      WithFlag(y.defined(), [&](auto gated) {
        const BackwardInputs<Stored, decltype(gated)::value> flow{
            Data<Stored>(x), Data<Stored>(y), Data<Stored>(y_gradient), Data<float>(tiled_mean), FloorOf(relu_before)};
        const at::Tensor sums = runs.Sum([flow](int64_t first, int64_t length, float* sum, float* products) {
#pragma omp simd
          for (int64_t i = 0; i < length; ++i) {
            const float gradient = flow.Gradient(first + i);
            sum[i] += gradient;
            products[i] += gradient * flow.Centred(first, i);
          }
        });
        const at::Tensor share = -scales * saved[5].reciprocal();
        const at::Tensor all = reducer != nullptr ? reducer->Sum(sums) : sums;
        ComputeInputGradients(flow, {scales, share * inverse.square() * all[1], share * all[0]}, result[0], result[3]);
        if (affine) result[1] = (sums[1] * inverse).to(at::kFloat);
        if (affine) result[2] = sums[0].to(at::kFloat);
      });
    });
    return result;
  }
};

}  // namespace

at::Tensor FusedNorm(const FusedNormInputs& inputs) {
  return NormFunction::apply(inputs.x, IfDefined(inputs.weight), IfDefined(inputs.bias), IfDefined(inputs.residual),
                             &inputs);
}

}  // namespace timbre
