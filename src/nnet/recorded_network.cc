#include "nnet/recorded_network.h"

#include <ATen/Context.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>

#include "nnet/accelerator.h"
#include "nnet/autograd.h"

namespace timbre {

// The passes read and write only these tensors, whose addresses never change.
struct RecordedNetwork::Recording {
  at::Tensor features;
  at::Tensor embeddings;
  at::Tensor embedding_gradient;
  std::vector<at::Tensor> gradients;
  at::Tensor traced;  // The embeddings with their autograd history, kept between the two passes.
  Accelerator::Pass forward;
  Accelerator::Pass backward;
};

namespace {

void CopyInto(at::Tensor& fixed, const at::Tensor& values) {
  if (!values.defined()) return;
  if (!fixed.defined()) fixed = at::zeros_like(values);
  fixed.copy_(values.detach());
}

struct ReplayFunction : torch::autograd::Function<ReplayFunction> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static at::Tensor forward(AutogradContext* context, RecordedNetwork::Recording* recording, at::TensorList) {
    recording->forward();
    context->saved_data["recording"] = reinterpret_cast<int64_t>(recording);
    return recording->embeddings.clone();
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto* recording = std::bit_cast<RecordedNetwork::Recording*>(context->saved_data["recording"].toInt());
    recording->embedding_gradient.copy_(gradients[0]);
    recording->backward();
    variable_list result = recording->gradients;
    result.emplace(result.begin());
    return result;
  }
};

}  // namespace

RecordedNetwork::RecordedNetwork(const Network& network, Value output, TrainingMode mode)
    : detached_(network.DetachedCopy()), output_(output), mode_(std::move(mode)) {
  for (const auto& [name, tensor] : network.Tensors()) {
    if (!tensor.requires_grad()) continue;
    parameters_.push_back(tensor);
    detached_parameters_.push_back(detached_.Tensors().at(name).set_requires_grad(true));
  }
}

at::Tensor RecordedNetwork::Forward(const at::Tensor& features) {
  constexpr size_t kMostShapes = 2;
  auto found = recordings_.find(features.sizes().vec());
  if (found == recordings_.end()) {
    if (recordings_.size() == kMostShapes || parameters_.empty()) return {};
    found = recordings_.emplace(features.sizes().vec(), Record(features)).first;
  }
  found->second->features.copy_(features);
  return ReplayFunction::apply(found->second.get(), at::TensorList(parameters_));
}

std::shared_ptr<RecordedNetwork::Recording> RecordedNetwork::Record(const at::Tensor& features) const {
  auto recording = std::make_shared<Recording>(features.clone());
  recording->gradients.resize(parameters_.size());
  const auto forward = [this, &own = *recording] {
    const c10::AutoGradMode trace(true);
    own.traced = detached_.ForwardInTraining(own.features, {output_}, mode_)[0];
    CopyInto(own.embeddings, own.traced);
    if (!own.embedding_gradient.defined()) own.embedding_gradient = at::zeros_like(own.embeddings);
  };
  const auto backward = [this, &own = *recording] {
    const variable_list gradients =
        torch::autograd::grad({std::exchange(own.traced, {})}, detached_parameters_, {own.embedding_gradient},
                              /*retain_graph=*/false, /*create_graph=*/false, /*allow_unused=*/true);
    for (size_t i = 0; i < gradients.size(); ++i) CopyInto(own.gradients[i], gradients[i]);
  };

  // The warm-up runs must not change the running statistics or the random generator's state.
  at::Generator generator = at::globalContext().defaultGenerator(features.device());
  const at::Tensor draws = generator.get_state();
  TorchTensors fixed;
  for (const auto& [name, tensor] : detached_.Tensors()) {
    if (!tensor.requires_grad()) fixed[name] = tensor.clone();
  }
  const std::vector<Accelerator::Pass> replays = Accelerator::For(features.device()).Record({forward, backward});
  for (const auto& [name, tensor] : fixed) detached_.Tensors().at(name).copy_(tensor);
  generator.set_state(draws);
  recording->forward = replays[0];
  recording->backward = replays[1];
  return recording;
}

}  // namespace timbre
