#include "train/chunks.h"

#include <algorithm>
#include <cmath>

#include "audio/resample.h"
#include "table/reader.h"

namespace timbre {

namespace {

// Where a stretch of `wanted` starts in `available`.
int64_t Start(double position, int64_t wanted, int64_t available) {
  return static_cast<int64_t>(position * (available - wanted + 1));
}

}  // namespace

ChunkMaker::ChunkMaker(const DataDir& data, const FrontEndOptions& front_end, ChunkOptions options)
    : data_(data), front_end_options_(front_end), front_end_(front_end.features), options_(std::move(options)) {
  if (data.holds_features) CheckStoredFeatures(data.path + "/feats.scp", front_end.features);
}

// Decodes only what the chunk needs.
Matrix ChunkMaker::FromAudio(const ChunkPlan& plan) const {
  const FeatureOptions& features = front_end_options_.features;
  auto source = ReadObject<AudioSource>(plan.utterance->location);
  source.excerpt = plan.utterance->excerpt;
  Decoder decoder(source, options_.channels);
  const double needed =
      std::ceil(features.SamplesFor(options_.chunk_frames) * plan.speed * decoder.Rate() / features.sample_frequency);
  const int64_t count = std::min(static_cast<int64_t>(needed), decoder.NumSamples());
  Wave wave = decoder.Read(Start(plan.position, count, decoder.NumSamples()), count);
  return front_end_.Compute(Resample(std::move(wave), features.sample_frequency, plan.speed), plan.dither_seed);
}

Matrix ChunkMaker::FromFeatures(const ChunkPlan& plan) const {
  const auto features = ReadObject<Matrix>(plan.utterance->location);
  CheckFeatureShape(features, front_end_options_.features);
  const int64_t count = std::min<int64_t>(options_.chunk_frames, features.Rows());
  return features.RowRange(Start(plan.position, count, features.Rows()), count);
}

Batch ChunkMaker::MakeBatch(std::vector<ChunkPlan> plans) const {
  const int64_t frames = options_.chunk_frames;
  Matrix features(std::ssize(plans) * frames, front_end_options_.features.Dim());
  for (int64_t row = 0; const ChunkPlan& plan : plans) {
    Matrix chunk = WithContext(Format("{}: utterance {}", data_.path, Quote(plan.utterance->key)),
                               [&] { return data_.holds_features ? FromFeatures(plan) : FromAudio(plan); });
    if (chunk.Rows() > frames) chunk = chunk.RowRange(0, frames);
    Normalize(chunk, front_end_options_.normalization);
    for (int64_t frame = 0; frame < frames; ++frame)
      std::ranges::copy(chunk.Row(frame % chunk.Rows()), features.Row(row++).begin());
  }
  return {std::move(plans), frames, std::move(features)};
}

}  // namespace timbre
