#include "train/training_data.h"

#include "base/log.h"
#include "nnet/gpu_parts.h"

namespace timbre {

TrainingData::TrainingData(const std::string& dir, const Model& model, const TrainOptions& options, const Ranks& ranks)
    : data_(DataDir::Read(dir, options.input)),
      sampler_(data_, options.chunks, {options.objective.accumulate, ranks.Rank(), ranks.Size()}),
      maker_(data_, model.front_end, options.chunks),
      heads_(data_, options.objective),
      num_threads_(options.call.num_loader_threads),
      raw_(GpuParts::FromEnvironment().features && maker_.SuitsDevice()) {
  if (GpuParts::FromEnvironment().features && !raw_)
    Warn("the device makes only plain log filter banks from audio, so the CPU makes these features");
  if (options.chunks.ShortestChunk() < model.graph.MinFrames()) {
    throw UsageError("--{}chunk-frames must be at least {} for this network",
                     options.chunks.min_chunk_frames > 0 ? "min-" : "", model.graph.MinFrames());
  }
  if (const int least = 2 * options.objective.accumulate * ranks.Size(); options.chunks.batch_size < least) {
    throw UsageError(
        "--batch-size counts the chunks of all {} ranks, and must be at least {} for each to have 2 at a time",
        ranks.Size(), least);
  }
}

std::string TrainingData::Describe() const {
  const std::string augmentation = Augmentation().Describe();
  return Format("{} utterances of {} speakers in {} classes, from {}{}{}", data_.utterances.size(),
                data_.speakers.size(), Labels().size(), data_.holds_features ? "stored features" : "audio",
                data_.shards.empty() ? "" : " in shards", augmentation.empty() ? "" : " with " + augmentation);
}

std::unique_ptr<Loader> TrainingData::Load(int64_t first, int64_t end) {
  const auto make = [this](BatchPlan plan) {
    Batch batch = raw_ ? maker_.MakeRawBatch(std::move(plan)) : maker_.MakeBatch(std::move(plan));
    heads_.AddTo(batch);
    return batch;
  };
  return std::make_unique<Loader>([this](int64_t step) { return sampler_.Plan(step); }, make, first, end, num_threads_);
}

}  // namespace timbre
