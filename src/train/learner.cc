#include "train/learner.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "base/random.h"
#include "nnet/loss.h"
#include "nnet/network.h"
#include "train/optimizer.h"

namespace timbre {

namespace {

TorchTensors TrainedTensors(const Graph& graph, const Network& network, const at::Tensor& classifier) {
  TorchTensors trained = {{kClassifierWeight, classifier}};
  for (const ParameterSpec& spec : graph.Parameters()) {
    if (spec.trained) trained[spec.name] = network.Tensors().at(spec.name);
  }
  return trained;
}

TensorMap AllToHost(const TorchTensors& tensors) {
  TensorMap result;
  for (const auto& [name, tensor] : tensors) result[name] = ToHost(tensor);
  return result;
}

}  // namespace

struct Learner::State {
  State(const Model& start, const TrainOptions& options)
      : outline{start.architecture, start.front_end, start.graph, {}, start.labels},
        settings(options.run),
        placement(options.compute),
        network(start, placement),
        classifier(placement.ToDevice(start.tensors.at(kClassifierWeight))),
        optimizer(settings.optimizer, TrainedTensors(start.graph, network, classifier)) {}

  at::Tensor Forward(const Batch& batch, const std::string& position, bool training) const {
    const at::Tensor features =
        placement.ToDevice(batch.features.Values(), {std::ssize(batch.plans), batch.frames, batch.features.Cols()});
    return network.Forward(features, {}, outline.graph.Position(position), training);
  }

  // Over the chunks that have a label. The tensor is undefined if none has.
  std::pair<at::Tensor, Tally> Loss(const Batch& batch, const at::Tensor& embeddings, double margin) const {
    std::vector<int64_t> rows;
    std::vector<int64_t> labels;
    for (int64_t row = 0; row < std::ssize(batch.plans); ++row) {
      if (batch.plans[row].label < 0) continue;
      rows.push_back(row);
      labels.push_back(batch.plans[row].label);
    }
    if (rows.empty()) return {};
    const at::Tensor labelled =
        rows.size() == batch.plans.size() ? embeddings : embeddings.index_select(0, placement.ToDevice(rows));
    const LossResult result = ComputeLoss(settings.loss, labelled, classifier, placement.ToDevice(labels), margin);
    return {result.loss,
            {result.loss.item<double>() * rows.size(), result.num_correct.item<int64_t>(), std::ssize(rows)}};
  }

  Model outline;  // Without tensors.
  RunSettings settings;
  Placement placement;
  Network network;
  at::Tensor classifier;
  Optimizer optimizer;
};

Learner::Learner(const Model& model, const TrainOptions& options) {
  at::set_num_threads(options.num_threads);
  state_ = WithTorchErrors([&] { return std::make_unique<State>(model, options); });
}

Learner::~Learner() = default;

Tally Learner::Train(const Batch& batch, int64_t step, double learning_rate, double margin) {
  return WithTorchErrors([&] {
    at::manual_seed(Random(state_->settings.chunks.seed, "dropout", step).Next());
    const auto [loss, tally] = state_->Loss(
        batch, state_->Forward(batch, state_->outline.graph.TrainingPosition(), /*training=*/true), margin);
    loss.backward();
    if (!std::isfinite(tally.loss) || !state_->optimizer.GradientsAreFinite()) {
      std::vector<std::string> keys(batch.plans.size());
      std::ranges::transform(batch.plans, keys.begin(), [](const ChunkPlan& plan) { return plan.utterance->key; });
      throw Error(
          "step {}: the loss or its gradient is not finite. Train anew with a lower --learning-rate, or check these "
          "utterances: {}",
          step + 1, Join(keys));
    }
    state_->optimizer.Step(step, learning_rate);
    return tally;
  });
}

Learner::Evaluation Learner::Evaluate(const Batch& batch) const {
  return WithTorchErrors([&] {
    const c10::NoGradGuard no_gradients;
    const Graph& graph = state_->outline.graph;
    const at::Tensor last = state_->Forward(batch, graph.TrainingPosition(), /*training=*/false);
    Tensor embeddings = ToHost(
        graph.DefaultPosition() == graph.TrainingPosition() ? last : state_->Forward(batch, {}, /*training=*/false));
    return Evaluation{state_->Loss(batch, last, 0).second,
                      {embeddings.shape[0], embeddings.shape[1], std::move(embeddings.values)}};
  });
}

Model Learner::CurrentModel() const {
  Model model = state_->outline;
  model.tensors = AllToHost(state_->network.Tensors());
  model.tensors[kClassifierWeight] = ToHost(state_->classifier);
  return model;
}

TensorMap Learner::OptimizerState() const { return AllToHost(state_->optimizer.State()); }

void Learner::RestoreOptimizer(const TensorMap& saved) {
  for (const auto& [name, tensor] : state_->optimizer.State()) {
    const auto found = saved.find(name);
    if (found == saved.end() || tensor.sizes() != found->second.shape)
      throw Error("the checkpoint is damaged: it has no tensor {} of the right shape", Quote(name));
    tensor.copy_(state_->placement.ToDevice(found->second));
  }
}

std::string Learner::Describe() const { return state_->placement.Describe(); }

}  // namespace timbre
