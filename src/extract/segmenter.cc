#include "extract/segmenter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/ordered_pool.h"
#include "convert/import/catalogue.h"
#include "convert/transforms/fold.h"
#include "extract/executors.h"

namespace timbre {

void AddSegmentationOption(Options& options, std::string* name) {
  options.Add("segmentation", name,
              Format("The network that finds speech, or energy for none; by default {}", kDefaultSegmentation));
}

Segmenter::Segmenter(const Model& model)
    : front_end_options_(model.front_end), front_end_(model.front_end.features), min_frames_(model.graph.MinFrames()) {
  const std::optional<Powerset> powerset = Powerset::Of(model.frame_labels);
  const Shape& output = model.graph.ShapeOf(model.graph.Position({}));
  if (!powerset || !output.has_time || output.channels != std::ssize(powerset->classes))
    throw Error("--segmentation is no network that gives speakers for each frame. Give one like {}",
                kDefaultSegmentation);
  powerset_ = *powerset;
  times_ = model.TimesOf(model.graph.Position({}));
  executor_ = NewExecutor(FoldForInference(model, {}), {Device::kCpu, Precision::kFp32}, ExecutorKind::kEngine, 1);
}

Matrix Segmenter::Activity(Wave chunk) const {
  const FeatureOptions& features = front_end_options_.features;
  if (features.NumFrames(static_cast<int64_t>(chunk.Seconds() * features.sample_frequency) - 1) < min_frames_)
    return {0, powerset_.speakers + 2};
  Matrix input = front_end_.Compute(std::move(chunk), 0);
  Normalize(input, front_end_options_.normalization);
  Matrix logits = executor_->Run(std::array{&std::as_const(input)}, 1);
  if (!AllFinite<float>(logits.Values())) throw Error("the segmentation network overflowed");
  Matrix activity(logits.Rows(), powerset_.speakers + 2);
  for (int64_t row = 0; row < logits.Rows(); ++row) {
    const float top = std::ranges::max(logits.Row(row));
    float total = 0;
    for (float& value : logits.Row(row)) total += value = std::exp(value - top);
    for (int64_t i = 0; i < logits.Cols(); ++i) {
      const unsigned talkers = powerset_.classes[i];
      const float probability = logits(row, i) / total;
      for (int speaker = 0; speaker < powerset_.speakers; ++speaker)
        activity(row, speaker) += ((talkers >> speaker) & 1) != 0 ? probability : 0;
      for (int count = 0; count < std::popcount(talkers); ++count)
        activity(row, powerset_.speakers + count) += probability;
    }
  }
  return activity;
}

std::vector<LocalTurn> Segmenter::LocalTurns(const AudioView& audio, double max_pause, int num_threads) const {
  const auto hop_frames = std::max<int64_t>(std::llround(kChunkSeconds / 2 / times_.shift_seconds), 1);
  SpeakerTracker tracker(times_);
  SampleBuffer samples(audio);
  OrderedPool pool(audio.Seconds() > kChunkSeconds ? PoolThreads(num_threads) : 0);
  for (int64_t frame = 0, end = 0; end < audio.num_samples; frame += hop_frames) {
    const int64_t first = std::llround(frame * times_.shift_seconds * audio.rate);
    end = std::min<int64_t>(first + std::llround(kChunkSeconds * audio.rate), audio.num_samples);
    pool.Submit([&, frame, chunk = samples.Read(first, end)]() mutable {
      return [&, frame, activity = Activity(std::move(chunk))] { tracker.Add(frame, activity); };
    });
  }
  pool.DeliverAll();
  return tracker.Turns(max_pause);
}

}  // namespace timbre
