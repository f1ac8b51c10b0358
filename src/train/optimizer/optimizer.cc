#include "train/optimizer/optimizer.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include "train/optimizer/optimizer_state.h"

namespace timbre {

namespace {

std::vector<std::string> Slots(const OptimizerOptions& options) {
  using Names = std::vector<std::string>;
  switch (options.type) {
    case OptimizerType::kSgd: return options.momentum > 0 ? Names{"momentum"} : Names{};
    case OptimizerType::kRmsProp: return options.momentum > 0 ? Names{"square", "momentum"} : Names{"square"};
    case OptimizerType::kAdadelta: return {"square", "change"};
    case OptimizerType::kAdam:
    case OptimizerType::kAdamW: break;
  }
  return {"mean", "square"};
}

at::Tensor Norm(const std::vector<at::Tensor>& tensors) { return at::stack(at::_foreach_norm(tensors)).norm(); }

// The norm of each output unit's weights. A vector counts as one unit.
at::Tensor UnitNorms(const at::Tensor& tensor) {
  if (tensor.dim() < 2) return tensor.norm();
  std::vector<int64_t> shape(tensor.dim(), 1);
  shape[0] = -1;
  return tensor.flatten(1).norm(2, {1}).view(shape);
}

}  // namespace

// Parameters with the same weight decay and learning-rate factor.
struct Optimizer::Group {
  std::vector<at::Tensor> parameters;
  std::vector<at::Tensor> gradients;
  std::vector<std::vector<at::Tensor>> slots = {{}, {}};  // In the order of Slots.
};

Optimizer::Optimizer(OptimizerOptions options, const TorchTensors& tensors, const TensorRoles& roles)
    : options_(std::move(options)), hyperparameters_(roles.trained) {
  for (const auto& [name, tensor] : tensors) {
    if (options_.ema_decay > 0 && (roles.trained.contains(name) || roles.statistics.contains(name))) {
      averaged_[name] = tensor;
      state_[StateName(kAverageSlot, name)] = tensor.clone();
    }
    if (!roles.trained.contains(name)) continue;
    for (const std::string& slot : Slots(options_)) state_[StateName(slot, name)] = at::zeros_like(tensor);
    if (options_.lookahead_steps > 0) state_[StateName("slow", name)] = tensor.clone();
    parameters_[name] = tensor.set_requires_grad(true);
  }
}

at::Tensor Optimizer::UnscaleGradients(double loss_scale) {
  std::vector<at::Tensor> gradients;
  for (const auto& [name, parameter] : parameters_) {
    if (!parameter.grad().defined()) continue;  // The parameter is on a branch that was not taken.
    gradients.push_back(loss_scale == 1 ? parameter.grad() : parameter.grad().div_(loss_scale));
  }
  return gradients.empty() ? parameters_.begin()->second.new_zeros({}) : Norm(gradients);
}

void Optimizer::ClearGradients() {
  for (auto& [name, parameter] : parameters_) parameter.mutable_grad().reset();
}

double Optimizer::WeightNorm() const {
  std::vector<at::Tensor> weights;
  for (const auto& [name, parameter] : parameters_) weights.push_back(parameter.detach());
  return Norm(weights).item<double>();
}

// Adaptive gradient clipping is from Brock et al. 2021, who exempt the classifier.
void Optimizer::Clip(double gradient_norm) {
  const double factor = options_.clip_norm > 0 ? options_.clip_norm / (gradient_norm + 1e-6) : 1;
  for (const auto& [name, parameter] : parameters_) {
    const at::Tensor& gradient = parameter.grad();
    if (!gradient.defined()) continue;
    if (factor < 1) gradient.mul_(factor);
    if (options_.clip_adaptive == 0 || MatchesPattern("classifier", name)) continue;
    const at::Tensor limit = UnitNorms(parameter).clamp_min(1e-3) * options_.clip_adaptive;
    gradient.mul_((limit / UnitNorms(gradient).clamp_min(1e-6)).clamp_max(1));
  }
}

void Optimizer::Step(int64_t update, double learning_rate, double gradient_norm) {
  const c10::NoGradGuard no_gradients;
  Clip(gradient_norm);
  const std::vector<std::string> slots = Slots(options_);
  std::map<Hyperparameters, Group> groups;
  for (const auto& [name, parameter] : parameters_) {
    if (!parameter.grad().defined()) continue;
    Group& group = groups[hyperparameters_.at(name)];
    group.parameters.push_back(parameter);
    // The fused operators walk memory in order, and on a GPU insist on equal strides even for axes of size 1.
    group.gradients.push_back(parameter.grad().contiguous().as_strided(parameter.sizes(), parameter.strides()));
    for (size_t i = 0; i < slots.size(); ++i) group.slots[i].push_back(state_.at(StateName(slots[i], name)));
  }
  for (const auto& [hyperparameters, group] : groups)
    Apply(group, update, learning_rate * hyperparameters.rate_factor, hyperparameters.weight_decay);
  UpdateLookaheadAndEma(update + 1);
}

void Optimizer::Apply(const Group& group, int64_t update, double rate, double weight_decay) const {
  const auto& [parameters, gradients, slots] = group;
  const OptimizerOptions& how = options_;
  if (how.type == OptimizerType::kSgd) {
    // The momentum starts from zero, so the first step needs no special case.
    at::_fused_sgd_(parameters, gradients, slots[0], weight_decay, how.momentum, rate, /*dampening=*/0,
                    how.nesterov && how.momentum > 0, /*maximize=*/false, /*is_first_step=*/false);
    return;
  }
  if (how.type == OptimizerType::kAdam || how.type == OptimizerType::kAdamW) {
    const std::vector<at::Tensor> steps(parameters.size(), at::full({}, update + 1, parameters[0].options()));
    if (how.type == OptimizerType::kAdam) {
      at::_fused_adam_(parameters, gradients, slots[0], slots[1], {}, steps, rate, how.beta1, how.beta2, weight_decay,
                       how.epsilon, /*amsgrad=*/false, /*maximize=*/false);
    } else {
      at::_fused_adamw_(parameters, gradients, slots[0], slots[1], {}, steps, rate, how.beta1, how.beta2, weight_decay,
                        how.epsilon, /*amsgrad=*/false, /*maximize=*/false);
    }
    return;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    at::Tensor change = gradients[i].add(parameters[i], weight_decay);
    const at::Tensor& square = slots[0][i].mul_(how.rho).addcmul_(change, change, 1 - how.rho);
    if (how.type == OptimizerType::kRmsProp) {
      change.div_(square.sqrt() + how.epsilon);
      if (how.momentum > 0) change = slots[1][i].mul_(how.momentum).add_(change);
    } else {
      change.mul_((slots[1][i] + how.epsilon).sqrt() / (square + how.epsilon).sqrt());
      slots[1][i].mul_(how.rho).addcmul_(change, change, 1 - how.rho);
    }
    parameters[i].sub_(change, rate);
  }
}

// Lookahead is from Zhang et al. 2019. The average's decay starts low, so that it soon forgets the first weights.
void Optimizer::UpdateLookaheadAndEma(int64_t updates) {
  if (options_.lookahead_steps > 0 && updates % options_.lookahead_steps == 0) {
    for (const auto& [name, parameter] : parameters_)
      parameter.copy_(state_.at(StateName("slow", name)).lerp_(parameter, options_.lookahead_alpha));
  }
  const double decay = std::min(options_.ema_decay, (1.0 + updates) / (10.0 + updates));
  for (const auto& [name, tensor] : averaged_) state_.at(StateName(kAverageSlot, name)).lerp_(tensor, 1 - decay);
}

}  // namespace timbre
