#include "train/data/training_data.h"

#include "base/log.h"
#include "graph/weight_sharing.h"
#include "nnet/gpu_parts.h"

namespace timbre {

TrainingData::TrainingData(const std::string& dir, const Model& model, const TrainOptions& options, const Ranks& ranks)
    : data_(DataDir::Read(dir, options.input, /*labels_optional=*/options.objective.label_weight == 0)),
      sampler_(data_, options.chunks, {options.objective.accumulate, ranks.Rank(), ranks.Size()}),
      maker_(data_, model.front_end, options.chunks),
      heads_(data_, model, options.objective),
      num_threads_(options.call.LoaderThreads()),
      raw_(GpuParts::FromEnvironment().features && maker_.SuitsDevice()) {
  if (GpuParts::FromEnvironment().features && !raw_)
    Warn("the device makes only plain log filter banks from audio, so the CPU makes these features");
  if (model.graph.ShapeOf(model.graph.Position(model.graph.TrainingPosition())).has_time &&
      !options.objective.LearnsOnlyFrames())
    throw UsageError("this network gives no embedding, so it can only learn an rttm's targets, with --frame-weight=1");
  if (options.chunks.ShortestChunk() < model.graph.MinFrames()) {
    throw UsageError("--{}chunk-frames must be at least {} for this network",
                     options.chunks.min_chunk_frames > 0 ? "min-" : "", model.graph.MinFrames());
  }
  if (const int least = 2 * options.objective.accumulate * ranks.Size(); options.chunks.batch_size < least) {
    throw UsageError(
        "--batch-size counts the chunks of all {} ranks, and must be at least {} for each to have 2 at a time",
        ranks.Size(), least);
  }
  if (!options.objective.teacher.model.empty()) teacher_.emplace(data_, model, options);
  if (options.objective.label_weight > 0) {
    if (data_.speakers.size() < 2) throw Error("{} has one speaker, and training needs at least two", Quote(dir));
    labels_ = sampler_.Labels();
  } else if (options.objective.teacher.posterior_weight > 0) {
    labels_ = TeacherModel()->labels;
  }
  if (!ArchitectureWeights(model.graph).empty()) {
    architecture_sampler_.emplace(data_, options.chunks,
                                  BatchShare{options.objective.accumulate, ranks.Rank(), ranks.Size()});
    sampler_.KeepToHalf(0);
    architecture_sampler_->KeepToHalf(1);
  }
}

std::string TrainingData::Describe() const {
  const std::string augmentation = Augmentation().Describe();
  const std::string classes =
      Labels().empty() ? "" : Format(" of {} speakers in {} classes", data_.speakers.size(), Labels().size());
  return Format("{} utterances{}, from {}{}{}", data_.utterances.size(), classes,
                data_.holds_features ? "stored features" : "audio", data_.shards.empty() ? "" : " in shards",
                augmentation.empty() ? "" : " with " + augmentation);
}

std::unique_ptr<Loader> TrainingData::Load(int64_t first, int64_t end) {
  const auto make = [this](BatchPlan plan) {
    Matrix teacher_features = teacher_ ? teacher_->Features(plan) : Matrix();
    Batch batch = raw_ ? maker_.MakeRawBatch(std::move(plan)) : maker_.MakeBatch(std::move(plan));
    batch.teacher_features = std::move(teacher_features);
    heads_.AddTo(batch);
    return batch;
  };
  const auto plan = [this](int64_t step) {
    if (!architecture_sampler_) return sampler_.Plan(step);
    return (step % 2 == 0 ? sampler_ : *architecture_sampler_).Plan(step / 2);
  };
  return std::make_unique<Loader>(plan, make, first, end, num_threads_);
}

}  // namespace timbre
