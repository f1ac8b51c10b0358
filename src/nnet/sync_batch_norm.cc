#include "nnet/sync_batch_norm.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/var_mean.h>

#include "nnet/autograd.h"
#include "nnet/tensor_all_reducer.h"

namespace timbre {

namespace {

constexpr std::array<int64_t, 3> kPositionAxes = {0, 2, 3};

at::Tensor ByChannel(const at::Tensor& values) { return values.to(at::kFloat).view({1, -1, 1, 1}); }

struct SyncBatchNormFunction : torch::autograd::Function<SyncBatchNormFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const OptionalTensor& weight,
                            const OptionalTensor& bias, const FusedNormInputs* inputs) {
    const auto [own_variance, own_mean] = at::var_mean(x.to(at::kFloat), kPositionAxes, /*unbiased=*/false);
    const auto [mean, variance, count] =
        UpdateNormStatistics(*inputs, own_mean.to(at::kDouble), own_variance.to(at::kDouble));
    const at::Tensor inverse = (variance + inputs->epsilon).rsqrt();
    context->save_for_backward({x, mean, inverse, weight ? inverse * *weight : inverse, count});
    context->saved_data["affine"] = weight.has_value();
    context->saved_data["adder"] = reinterpret_cast<int64_t>(inputs->reducer);
    return at::batch_norm(x, weight, bias, mean.to(at::kFloat), variance.to(at::kFloat), /*training=*/false, 0,
                          inputs->epsilon, /*cudnn_enabled=*/true);
  }

  // The weight and the bias get this rank's part of their gradients, as all parameters do.
  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& [x, mean, inverse, scales, count] = std::tie(saved[0], saved[1], saved[2], saved[3], saved[4]);
    const at::Tensor gradient = gradients[0].to(at::kFloat);
    const at::Tensor centred = x - ByChannel(mean);
    const at::Tensor own = at::stack({gradient.sum(kPositionAxes), (gradient * centred).sum(kPositionAxes)});
    const at::Tensor means = std::bit_cast<TensorAllReducer*>(context->saved_data["adder"].toInt())->Sum(own) / count;
    variable_list result = {{}, {}, {}, {}};
    result[0] =
        ((gradient - ByChannel(means[0]) - centred * ByChannel(means[1] * inverse.square())) * ByChannel(scales))
            .to(x.scalar_type());
    if (context->saved_data["affine"].toBool()) {
      result[1] = (own[1] * inverse).to(at::kFloat);
      result[2] = own[0];
    }
    return result;
  }
};

}  // namespace

ChannelMoments UpdateNormStatistics(const FusedNormInputs& inputs, const at::Tensor& mean, const at::Tensor& variance) {
  ChannelMoments all{mean, variance, at::full_like(mean, inputs.x.numel() / inputs.x.size(1))};
  if (inputs.reducer != nullptr) {
    const at::Tensor sums =
        inputs.reducer->Sum(at::stack({all.count, all.count * mean, all.count * (variance + mean.square())}));
    all.count = sums[0];
    all.mean = sums[1] / all.count;
    all.variance = (sums[2] / all.count - all.mean.square()).clamp_min(0);
  }
  inputs.running_mean.lerp_(all.mean.to(at::kFloat), inputs.momentum);
  inputs.running_var.lerp_((all.variance * (all.count / (all.count - 1).clamp_min(1))).to(at::kFloat), inputs.momentum);
  return all;
}

at::Tensor SyncBatchNorm(const FusedNormInputs& inputs) {
  return SyncBatchNormFunction::apply(inputs.x, IfDefined(inputs.weight), IfDefined(inputs.bias), &inputs);
}

}  // namespace timbre
