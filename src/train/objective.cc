#include "train/objective.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <c10/core/GradMode.h>

#include "graph/analysis.h"
#include "nnet/loss.h"
#include "train/evaluator.h"
#include "train/heads.h"

namespace timbre {

namespace {

// The fewest frames that CTC can spell `units` in: a repeated unit needs a blank between.
int64_t FramesNeeded(const std::vector<int64_t>& units) {
  int64_t frames = std::ssize(units);
  for (size_t i = 1; i < units.size(); ++i) frames += units[i] == units[i - 1] ? 1 : 0;
  return frames;
}

void AddHeadLoss(const std::string& name, double weight, const at::Tensor& loss, int64_t chunks,
                 Objective::Result& result) {
  result.loss = result.loss + weight * loss;
  result.tallies.heads[name] = {.loss = loss.item<double>(), .chunks = chunks};
}

}  // namespace

Objective::Objective(const Model& model, const TrainOptions& options)
    : graph_(model.graph),
      options_(options.objective),
      top_k_(options.watch.top_k),
      placement_(options.compute),
      network_(model, placement_),
      tensors_(network_.Tensors()) {
  at::set_num_threads(options.call.num_threads);
  for (const auto& [name, tensor] : model.tensors) {
    if (!tensors_.contains(name)) tensors_[name] = placement_.ToDevice(tensor);
  }
}

at::Tensor Objective::Features(const Batch& batch, int64_t first, int64_t count) const {
  const int64_t size = batch.frames * batch.features.Cols();
  return placement_.ToDevice(std::span(batch.features.Values()).subspan(first * size, count * size),
                             {count, batch.frames, batch.features.Cols()});
}

Objective::Result Objective::Train(const Batch& batch, int64_t first, int64_t count, const TrainingMode& mode,
                                   Margins margins, const std::vector<int64_t>& classes) const {
  const auto [embeddings, frames] =
      network_.ForwardInTraining(Features(batch, first, count), graph_.Position(graph_.TrainingPosition()), mode);
  std::vector<int64_t> labels;
  for (const ChunkPlan& chunk : std::span(batch.chunks).subspan(first, count))
    labels.push_back(classes.empty() ? chunk.label : std::ranges::lower_bound(classes, chunk.label) - classes.begin());
  at::Tensor classifier = tensors_.at(kClassifierWeight);
  if (!classes.empty()) classifier = classifier.index_select(0, placement_.ToDevice(classes));
  const auto [mean_loss, num_correct] =
      ComputeLoss(options_.loss, embeddings, classifier, placement_.ToDevice(labels), margins);
  Result result{mean_loss * count, {{mean_loss.item<double>() * count, num_correct.item<int64_t>(), count}}};

  for (const bool adversarial : {false, true}) {
    for (const auto& [name, weight] : adversarial ? options_.adversarial_heads : options_.heads) {
      const auto all = batch.head_labels.at(name).begin();
      const std::vector<int64_t> own(all + first, all + first + count);
      AddHeadLoss(name, weight,
                  LabelHeadLoss(embeddings, tensors_.at(HeadWeight(name)), placement_.ToDevice(own), adversarial),
                  count - std::ranges::count(own, -1), result);
    }
  }
  if (options_.ctc_weight > 0) AddCtc(batch, first, frames, result);
  return result;
}

void Objective::AddCtc(const Batch& batch, int64_t first, const at::Tensor& frames, Result& result) const {
  const TimeAxis& time = graph_.ShapeOf(PooledFrames(graph_, graph_.Position(graph_.TrainingPosition()))).time;
  std::vector<int64_t> rows;
  std::vector<int64_t> units;
  std::vector<int64_t> frame_counts;
  std::vector<int64_t> unit_counts;
  for (int64_t row = 0; row < frames.size(0); ++row) {
    const std::vector<int64_t>& own = batch.text_units[first + row];
    const int64_t length = time.Length(batch.whole_frames[first + row]);
    if (own.empty() || length < FramesNeeded(own)) continue;
    rows.push_back(row);
    units.insert(units.end(), own.begin(), own.end());
    frame_counts.push_back(length);
    unit_counts.push_back(std::ssize(own));
  }
  result.tallies.heads[kCtcHead] = {};
  if (rows.empty()) return;
  const at::Tensor loss =
      CtcHeadLoss(frames.index_select(0, placement_.ToDevice(rows)), tensors_.at(HeadWeight(kCtcHead)),
                  placement_.ToDevice(units), frame_counts, unit_counts);
  AddHeadLoss(kCtcHead, options_.ctc_weight, loss, std::ssize(rows), result);
}

Tally Objective::Evaluate(const Batch& batch, Matrix& embeddings) const {
  const c10::NoGradGuard no_gradients;
  const at::Tensor features = Features(batch, 0, std::ssize(batch.chunks));
  const at::Tensor last = network_.Forward(features, {}, graph_.Position(graph_.TrainingPosition()));
  Tensor host = ToHost(graph_.DefaultPosition() == graph_.TrainingPosition()
                           ? last
                           : network_.Forward(features, {}, graph_.Position({})));
  embeddings = {host.shape[0], host.shape[1], std::move(host.values)};

  std::vector<int64_t> rows;
  std::vector<int64_t> labels;
  for (int64_t row = 0; row < std::ssize(batch.chunks); ++row) {
    if (batch.chunks[row].label < 0) continue;
    rows.push_back(row);
    labels.push_back(batch.chunks[row].label);
  }
  if (rows.empty()) return {};
  const auto [loss, num_correct] = ComputeLoss(options_.loss, last.index_select(0, placement_.ToDevice(rows)),
                                               tensors_.at(kClassifierWeight), placement_.ToDevice(labels), {}, top_k_);
  return {loss.item<double>() * rows.size(), num_correct.item<int64_t>(), std::ssize(rows)};
}

Evaluator MakeEvaluator(const Model& model, const TrainOptions& options) {
  return [objective = WithTorchErrors([&] { return std::make_shared<const Objective>(model, options); })](
             const Batch& batch, Matrix& embeddings) {
    return WithTorchErrors([&] { return objective->Evaluate(batch, embeddings); });
  };
}

}  // namespace timbre
