#include "train/optimizer/learner.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <c10/core/CachingDeviceAllocator.h>

#include <cmath>

#include "base/random.h"
#include "graph/analysis.h"
#include "nnet/accelerator.h"
#include "train/data/batch_share.h"
#include "train/objective/objective.h"
#include "train/optimizer/gradient_buckets.h"
#include "train/optimizer/optimizer.h"
#include "train/optimizer/semi_orthogonal.h"

namespace timbre {

namespace {

TensorMap AllToHost(const TorchTensors& tensors) {
  TensorMap result;
  for (const auto& [name, tensor] : tensors) result[name] = ToHost(tensor);
  return result;
}

// The batch's own classes and random others (Partial FC, An et al. 2021), sorted; empty if all classes are wanted.
std::vector<int64_t> SampleClasses(const Batch& batch, int64_t wanted, int64_t total, Random random) {
  if (wanted == 0 || wanted >= total) return {};
  std::set<int64_t> classes(batch.other_labels.begin(), batch.other_labels.end());
  for (const ChunkPlan& chunk : batch.chunks) classes.insert(chunk.label);
  while (std::ssize(classes) < wanted) classes.insert(random.Below(total));
  return {classes.begin(), classes.end()};
}

}  // namespace

struct Learner::State {
  State(const Model& start, const TrainOptions& given, Ranks all, const Model* teacher)
      : outline{start.architecture, start.front_end, start.graph, {}, start.labels, start.heads, start.frame_labels},
        options(given),
        ranks(std::move(all)),
        roles(TensorRoles::Of(start, given.optimizer)),
        mode{roles.frozen_norms, given.objective.dropout, given.objective.layer_drop},
        objective(start, given, teacher),
        optimizer(given.optimizer, objective.Tensors(), roles),
        architecture_weights(ArchitectureWeights(start.graph)) {
    if (mode.layer_drop > 0 && ResidualBranches(start.graph).empty())
      throw UsageError("--layer-drop needs a network with residual branches, and this one has none");
    for (const std::string& name : roles.statistics) statistics.push_back(objective.Tensors().at(name));
  }

  void JoinRanks() {
    // These settings decide which all-reduces a step makes, so all ranks must agree on them.
    const Placement& placement = objective.GetPlacement();
    if (const auto rank =
            ranks.FirstToDiffer(Format("{} {} {} {} {}", placement.device.is_cpu(), placement.dtype == at::kHalf,
                                       placement.own.pooling, placement.own.graphs, Accelerator::IsBuiltForGpus()))) {
      throw SharedError(
          "{} has another kind of device, build or TIMBRE_GPU_PARTS than rank 0. Check that every rank "
          "sees a GPU, or give --device",
          ranks.Name(*rank));
    }
    reducer.emplace(ranks, objective.GetPlacement().device);
    buckets.emplace(outline.graph, objective.Tensors(), roles, options.parallel, ranks, *reducer);
    if (options.parallel.sync_norm) mode.norm_reducer = &*reducer;
  }

  // Computes the gradients of the mean loss over all ranks, times `loss_scale`. Returns Objective's tallies.
  at::Tensor Backward(const Batch& batch, int64_t step, Margins margins, double loss_scale) {
    const int64_t seed = options.chunks.seed;
    at::manual_seed(Random(seed, "dropout", step).Next() + ranks.Rank());
    const std::vector<int64_t> classes = SampleClasses(batch, options.objective.loss.sampled_classes,
                                                       std::ssize(outline.labels), Random(seed, "classes", step));
    const int64_t size = std::ssize(batch.chunks) + std::ssize(batch.other_labels);
    const BatchShare share{options.objective.accumulate, ranks.Rank(), ranks.Size()};
    at::Tensor tallies;
    const std::vector<Path> paths = FairPaths(outline.graph, seed, step);
    for (const Path& path : paths) {
      objective.SelectPath(path);
      for (int64_t part = 0, first = 0; part < share.parts; first += share.Count(size, part++)) {
        const Objective::Result result = objective.Train(batch, first, share.Count(size, part), mode, margins, classes);
        if (buckets && &path == &paths.back() && part + 1 == share.parts) buckets->Begin();
        if (result.loss.requires_grad()) (result.loss * (loss_scale / (size * std::ssize(paths)))).backward();
        tallies = tallies.defined() ? tallies + at::stack(result.tallies) : at::stack(result.tallies);
        heads = result.heads;
      }
    }
    if (!buckets) return tallies;
    buckets->Finish();
    if (!options.parallel.sync_norm && !statistics.empty()) SetStatistics(reducer->Sum(AllStatistics()) / ranks.Size());
    return reducer->Sum(tallies);
  }

  // Reads all of a step's results from the device in one transfer.
  StepResult ReadResult(const at::Tensor& tallies, double loss_scale) {
    const at::Tensor all_finite = statistics.empty() ? tallies.new_ones({}) : AllStatistics().isfinite().all();
    const at::Tensor checks =
        at::stack({optimizer.UnscaleGradients(loss_scale).to(at::kDouble), all_finite.to(at::kDouble)});
    if (reducer) reducer->AwaitDevice();
    const at::Tensor host = at::cat({checks, tallies}).cpu();
    const double* values = host.const_data_ptr<double>();
    StepResult result{.gradient_norm = values[0]};
    const bool statistics_are_finite = values[1] != 0;
    auto read = [place = values + 2]() mutable {
      place += 3;
      return Tally{place[-3], static_cast<int64_t>(place[-2]), static_cast<int64_t>(place[-1])};
    };
    result.tallies.speakers = read();
    for (const std::string& name : heads) result.tallies.heads[name] = read();
    // All ranks must clip by the same norm, whose last bits depend on the number of threads.
    ranks.Broadcast(result.gradient_norm);

    if (!std::isfinite(result.tallies.Main().loss) || !statistics_are_finite) {
      result.outcome = StepOutcome::kNotFinite;
    } else if (!std::isfinite(result.gradient_norm)) {
      result.outcome = loss_scale > 1 ? StepOutcome::kOverflow : StepOutcome::kNotFinite;
    }
    return result;
  }

  at::Tensor AllStatistics() const { return statistics.empty() ? at::Tensor() : at::cat(statistics); }

  void SetStatistics(const at::Tensor& all) const {
    for (int64_t first = 0; const at::Tensor& tensor : statistics) {
      tensor.copy_(all.narrow(0, first, tensor.numel()));
      first += tensor.numel();
    }
  }

  StepResult Train(const Batch& batch, int64_t step, double learning_rate, Margins margins) {
    const bool scales_loss = objective.GetPlacement().dtype == at::kHalf;
    const double loss_scale = scales_loss ? counts.loss_scale : 1;
    const at::Tensor earlier_statistics = AllStatistics();
    const at::Tensor tallies = Backward(batch, step, margins, loss_scale);
    if (!architecture_weights.empty()) {
      for (const auto& [name, tensor] : objective.Tensors()) {
        if (architecture_weights.contains(name) == (step % 2 == 0)) tensor.mutable_grad().reset();
      }
    }
    StepResult result = ReadResult(tallies, loss_scale);
    if (result.outcome == StepOutcome::kApplied) {
      optimizer.Step(counts.updates++, learning_rate, result.gradient_norm);
      KeepSemiOrthogonal(outline.graph, objective.Tensors(), roles);
      if (scales_loss && ++counts.steps_at_scale >= options.loss_scale_steps)
        counts = {counts.updates, loss_scale * 2, 0};
    } else {
      SetStatistics(earlier_statistics);
      if (result.outcome == StepOutcome::kOverflow) counts = {counts.updates, loss_scale / 2, 0};
    }
    optimizer.ClearGradients();
    return result;
  }

  Model outline;  // The model without its tensors.
  TrainOptions options;
  Ranks ranks;
  TensorRoles roles;
  TrainingMode mode;
  Objective objective;
  Optimizer optimizer;
  std::set<std::string> architecture_weights;
  std::vector<std::string> heads;  // The heads whose tallies follow the speakers'.
  std::vector<at::Tensor> statistics;
  UpdateCounts counts;
  std::optional<TensorAllReducer> reducer;
  std::optional<GradientBuckets> buckets;
};

Learner::Learner(const Model& model, const TrainOptions& options, const Ranks& ranks, const Model* teacher) {
  ranks.RunAndShareErrors(
      [&] { state_ = WithTorchErrors([&] { return std::make_unique<State>(model, options, ranks, teacher); }); });
  if (ranks.Size() > 1) WithTorchErrors([&] { state_->JoinRanks(); });
}

Learner::~Learner() = default;

StepResult Learner::Train(const Batch& batch, int64_t step, double learning_rate, Margins margins) {
  return WithTorchErrors([&] { return state_->Train(batch, step, learning_rate, margins); });
}

Model Learner::CurrentModel() const {
  Model model = state_->outline;
  model.tensors = AllToHost(state_->objective.Tensors());
  return model;
}

TensorMap Learner::OptimizerState() const { return AllToHost(state_->optimizer.State()); }

const UpdateCounts& Learner::Counts() const { return state_->counts; }

void Learner::RestoreOptimizer(const TensorMap& saved, const UpdateCounts& counts) {
  state_->counts = counts;
  if (saved.empty() && counts.updates == 0) return;
  for (const auto& [name, tensor] : state_->optimizer.State()) {
    const auto found = saved.find(name);
    if (found == saved.end() || tensor.sizes() != found->second.shape)
      throw Error("the checkpoint is damaged: it has no tensor {} of the right shape", Quote(name));
    tensor.copy_(state_->objective.GetPlacement().ToDevice(found->second));
  }
}

double Learner::WeightNorm() const { return state_->optimizer.WeightNorm(); }

int64_t Learner::PeakDeviceBytes() const {
  const at::Device device = state_->objective.GetPlacement().device;
  return device.is_cpu()
             ? 0
             : c10::getDeviceAllocator(device.type())->getDeviceStats(device.index()).reserved_bytes[0].peak;
}

std::string Learner::Describe() const {
  std::string place = state_->objective.GetPlacement().Describe();
  if (!state_->buckets) return place;
  return Format("{}, {}, which sum {:.1f} MB a step with {}", place, state_->ranks.Describe(),
                1e-6 * state_->buckets->BytesPerStep(), state_->reducer->BackendName());
}

Evaluator MakeEvaluator(const Model& model, const TrainOptions& options) {
  return [objective = WithTorchErrors([&] { return std::make_shared<const Objective>(model, options); })](
             const Batch& batch, Matrix& embeddings) {
    return WithTorchErrors([&] { return objective->Evaluate(batch, embeddings); });
  };
}

void ChooseDevice(TrainOptions& options, const Ranks& ranks) {
  options.call.on_gpu =
      WithTorchErrors([&] { return ChooseGpu(options.compute, options.call.gpus, ranks.RankOnHost()); });
}

}  // namespace timbre
