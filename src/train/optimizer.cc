#include "train/optimizer.h"

#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

namespace timbre {

namespace {

std::vector<std::string> Slots(const OptimizerOptions& options) {
  if (options.type == OptimizerType::kAdamW) return {"mean", "square"};
  return options.momentum > 0 ? std::vector<std::string>{"momentum"} : std::vector<std::string>{};
}

std::string StateName(const std::string& slot, const std::string& parameter) {
  return Format("optimizer.{}.{}", slot, parameter);
}

}  // namespace

Optimizer::Optimizer(const OptimizerOptions& options, TorchTensors parameters)
    : options_(options), parameters_(std::move(parameters)) {
  for (auto& [name, parameter] : parameters_) {
    for (const std::string& slot : Slots(options_)) state_[StateName(slot, name)] = at::zeros_like(parameter);
    parameter.set_requires_grad(true);
  }
}

bool Optimizer::GradientsAreFinite() const {
  std::vector<at::Tensor> gradients;
  for (const auto& [name, parameter] : parameters_) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  return at::stack(at::_foreach_norm(gradients)).isfinite().all().item<bool>();
}

void Optimizer::Step(int64_t step, double learning_rate) {
  constexpr double kAdamEpsilon = 1e-8;
  const c10::NoGradGuard no_gradients;
  std::vector<at::Tensor> parameters;
  std::vector<at::Tensor> gradients;
  std::map<std::string, std::vector<at::Tensor>> slots;
  for (auto& [name, parameter] : parameters_) {
    if (!parameter.grad().defined()) continue;  // On a branch that was not taken.
    parameters.push_back(parameter);
    // The fused operators walk memory in order, and on a GPU insist on equal strides even for axes of size 1.
    gradients.push_back(parameter.grad().contiguous().as_strided(parameter.sizes(), parameter.strides()));
    parameter.mutable_grad().reset();
    for (const std::string& slot : Slots(options_)) slots[slot].push_back(state_.at(StateName(slot, name)));
  }
  if (options_.type == OptimizerType::kSgd) {
    // Momentum that starts from zero makes the first step no special case.
    at::_fused_sgd_(parameters, gradients, slots["momentum"], options_.weight_decay, options_.momentum, learning_rate,
                    /*dampening=*/0, options_.nesterov && options_.momentum > 0, /*maximize=*/false,
                    /*is_first_step=*/false);
  } else {
    const std::vector<at::Tensor> steps(parameters.size(), at::full({}, step + 1, parameters[0].options()));
    at::_fused_adamw_(parameters, gradients, slots["mean"], slots["square"], {}, steps, learning_rate, options_.beta1,
                      options_.beta2, options_.weight_decay, kAdamEpsilon, /*amsgrad=*/false, /*maximize=*/false);
  }
}

}  // namespace timbre
