#include "train/objective/objective.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <c10/core/GradMode.h>

#include "graph/analysis.h"
#include "graph/powerset.h"
#include "nnet/loss.h"
#include "train/data/heads.h"

namespace timbre {

namespace {

// The fewest frames in which CTC can emit `units`: repeated units need a blank between them.
int64_t FramesNeeded(const std::vector<int64_t>& units) {
  int64_t frames = std::ssize(units);
  for (size_t i = 1; i < units.size(); ++i) frames += units[i] == units[i - 1] ? 1 : 0;
  return frames;
}

at::Tensor Constant(const at::Tensor& like, int64_t value) { return like.new_full({}, value, at::kDouble); }

// SphereFace2's bias. A model that was never trained with that loss has none, which counts as 0.
at::Tensor ScoreBias(const TorchTensors& tensors) {
  const auto found = tensors.find(HeadWeight(kBiasHead));
  return found != tensors.end() ? found->second : tensors.at(kClassifierWeight).new_zeros({});
}

// Copies `count` of the `total` chunks in `features` to the device, starting at chunk `first`.
at::Tensor ChunksToDevice(const Placement& placement, const Matrix& features, int64_t total, int64_t first,
                          int64_t count) {
  const int64_t frames = features.Rows() / total;
  const int64_t size = frames * features.Cols();
  return placement.ToDevice(std::span(features.Values()).subspan(first * size, count * size),
                            {count, frames, features.Cols()});
}

void AddHeadLoss(const std::string& name, double weight, const at::Tensor& loss, int64_t chunks,
                 Objective::Result& result) {
  result.heads.push_back(name);
  result.loss = result.loss + weight * loss;
  result.tallies.insert(result.tallies.end(),
                        {loss.detach().to(at::kDouble), Constant(loss, 0), Constant(loss, chunks)});
}

}  // namespace

Objective::Objective(const Model& model, const TrainOptions& options, const Model* teacher)
    : graph_(model.graph),
      options_(options.objective),
      top_k_(options.monitor.top_k),
      is_powerset_(Powerset::Of(model.frame_labels).has_value()),
      placement_(options.compute),
      network_(model, placement_),
      tensors_(network_.Tensors()) {
  at::set_num_threads(options.call.ComputeThreads());
  for (const auto& [name, tensor] : model.tensors) {
    if (!tensors_.contains(name)) tensors_[name] = placement_.ToDevice(tensor);
  }
  if (placement_.own.features) front_end_.emplace(model.front_end, placement_);
  if (teacher != nullptr) distiller_.emplace(*teacher, model, options_, placement_);
}

void Objective::SelectPath(const Path& path) {
  for (const auto& [choice, branch] : path) network_.Select(choice, branch);
  path_varies_ = !path.empty();
}

std::vector<at::Tensor> Objective::Forward(const at::Tensor& features, const TrainingMode& mode) {
  std::vector<Value> outputs;
  if (!options_.LearnsOnlyFrames())
    outputs.push_back(graph_.Position(options_.UsesClassifierInput() ? graph_.TrainingPosition() : ""));
  if (options_.ctc_weight > 0) outputs.push_back(PooledFrames(graph_, outputs[0]));
  if (options_.frame_weight > 0) outputs.push_back(*FrameOutput(graph_));
  // A CUDA graph replays fixed kernels, so it cannot be used with synchronised norm, several outputs or a supernet.
  if (placement_.own.graphs && mode.norm_reducer == nullptr && outputs.size() == 1 && !path_varies_) {
    if (!recorded_) recorded_.emplace(network_, outputs[0], mode);
    if (const at::Tensor output = recorded_->Forward(features); output.defined()) return {output};
  }
  return network_.ForwardInTraining(features, outputs, mode);
}

at::Tensor Objective::Features(const Batch& batch, int64_t first, int64_t count) const {
  if (!batch.raw.empty()) return front_end_->Compute(std::span(batch.raw).subspan(first, count), batch.frames);
  return ChunksToDevice(placement_, batch.features, std::ssize(batch.chunks), first, count);
}

Objective::Result Objective::SpeakerLoss(const at::Tensor& embeddings, std::span<const ChunkPlan> chunks,
                                         Margins margins, const std::vector<int64_t>& classes) const {
  if (options_.label_weight == 0) return {embeddings.new_zeros({}), std::vector(3, Constant(embeddings, 0))};
  std::vector<int64_t> labels;
  for (const ChunkPlan& chunk : chunks)
    labels.push_back(classes.empty() ? chunk.label : std::ranges::lower_bound(classes, chunk.label) - classes.begin());
  at::Tensor classifier = tensors_.at(kClassifierWeight);
  if (!classes.empty()) classifier = classifier.index_select(0, placement_.ToDevice(classes));
  const auto [mean_loss, num_correct] = ComputeLoss(options_.loss, embeddings, classifier, placement_.ToDevice(labels),
                                                    margins, /*top_k=*/1, placement_.own.loss, ScoreBias(tensors_));
  const int64_t count = std::ssize(chunks);
  return {mean_loss * (options_.label_weight * count),
          {mean_loss.detach().to(at::kDouble) * count, num_correct.to(at::kDouble), Constant(mean_loss, count)}};
}

void Objective::AddTeacher(const Batch& batch, int64_t first, const at::Tensor& features, const at::Tensor& embeddings,
                           Result& result) const {
  const int64_t count = features.size(0);
  const at::Tensor teacher_input =
      batch.teacher_features.Rows() == 0
          ? features
          : ChunksToDevice(placement_, batch.teacher_features, std::ssize(batch.chunks), first, count);
  const auto [of_embeddings, of_posteriors] = distiller_->Compare(teacher_input, embeddings, tensors_);
  const TeacherOptions& teacher = options_.teacher;
  if (of_embeddings.defined()) AddHeadLoss(kTeacherEmbeddings, teacher.embedding_weight, of_embeddings, count, result);
  if (of_posteriors.defined()) AddHeadLoss(kTeacherPosteriors, teacher.posterior_weight, of_posteriors, count, result);
}

Objective::Result Objective::Train(const Batch& batch, int64_t first, int64_t count, const TrainingMode& mode,
                                   Margins margins, const std::vector<int64_t>& classes) {
  const at::Tensor features = Features(batch, first, count);
  const std::vector<at::Tensor> outputs = Forward(features, mode);
  const at::Tensor& embeddings = outputs[0];
  Result result = SpeakerLoss(embeddings, std::span(batch.chunks).subspan(first, count), margins, classes);
  if (distiller_) AddTeacher(batch, first, features, embeddings, result);
  for (const bool adversarial : {false, true}) {
    for (const auto& [name, weight] : adversarial ? options_.adversarial_heads : options_.heads) {
      const auto all = batch.head_labels.at(name).begin();
      const std::vector<int64_t> own(all + first, all + first + count);
      AddHeadLoss(name, weight,
                  LabelHeadLoss(embeddings, tensors_.at(HeadWeight(name)), placement_.ToDevice(own), adversarial),
                  count - std::ranges::count(own, -1), result);
    }
  }
  if (options_.ctc_weight > 0) AddCtc(batch, first, outputs[1], result);
  if (options_.frame_weight > 0) {
    const at::Tensor targets = ChunksToDevice(placement_, batch.frame_targets, std::ssize(batch.chunks), first, count);
    AddHeadLoss(kFrameTargets, options_.frame_weight,
                (is_powerset_ ? PowersetLoss : FrameLoss)(outputs.back(), targets), count, result);
  }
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
  if (rows.empty()) return AddHeadLoss(kCtcHead, 0, result.loss.new_zeros({}), 0, result);
  const at::Tensor loss =
      CtcHeadLoss(frames.index_select(0, placement_.ToDevice(rows)), tensors_.at(HeadWeight(kCtcHead)),
                  placement_.ToDevice(units), frame_counts, unit_counts);
  AddHeadLoss(kCtcHead, options_.ctc_weight, loss, std::ssize(rows), result);
}

Tally Objective::Evaluate(const Batch& batch, Matrix& embeddings) const {
  const c10::NoGradGuard no_gradients;
  const at::Tensor features = Features(batch, 0, std::ssize(batch.chunks));
  if (const int64_t frames = batch.frame_targets.Rows(); frames > 0) {
    const at::Tensor logits = network_.Forward(features, {}, *FrameOutput(graph_));
    const at::Tensor targets = ChunksToDevice(placement_, batch.frame_targets, logits.size(0), 0, logits.size(0));
    const at::Tensor right =
        is_powerset_ ? logits.argmax(2, /*keepdim=*/true).eq(targets).sum(1).amax(1) : logits.gt(0).eq(targets).all(2);
    return {(is_powerset_ ? PowersetLoss : FrameLoss)(logits, targets).item<double>() * logits.size(1),
            right.sum().item<int64_t>(), frames};
  }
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
  const auto [loss, num_correct] =
      ComputeLoss(options_.loss, last.index_select(0, placement_.ToDevice(rows)), tensors_.at(kClassifierWeight),
                  placement_.ToDevice(labels), {}, top_k_, /*own_kernel=*/false, ScoreBias(tensors_));
  return {loss.item<double>() * rows.size(), num_correct.item<int64_t>(), std::ssize(rows)};
}

}  // namespace timbre
