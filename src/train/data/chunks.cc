#include "train/data/chunks.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "audio/effects.h"
#include "audio/resample.h"
#include "table/reader.h"

namespace timbre {

namespace {

// The start of a span of length `wanted` within `available`, for a `position` from 0 to 1.
int64_t Start(double position, int64_t wanted, int64_t available) {
  return static_cast<int64_t>(position * (available - wanted + 1));
}

FeatureOptions WithDither(FeatureOptions features, double dither) {
  if (dither > 0) features.dither = dither;
  return features;
}

}  // namespace

ChunkMaker::ChunkMaker(const DataDir& data, const FrontEndOptions& front_end, ChunkOptions options)
    : data_(data),
      front_end_options_(front_end),
      front_end_(WithDither(front_end.features, options.dither)),
      options_(std::move(options)),
      augmenter_(options_.augment) {
  if (front_end.features.IsWaveform() && options_.spec_augment.probability > 0)
    throw UsageError("SpecAugment masks features, and this model reads a waveform. Give --spec-augment-probability=0");
  if (!data.holds_features) return;
  if (const std::string asked = augmenter_.Describe(); !asked.empty() || options_.dither > 0) {
    throw Error("{} gives stored features, but {} can be applied only to audio. Train on audio, or turn that off",
                Quote(data.path), asked.empty() ? "--dither" : "waveform augmentation (" + asked + ")");
  }
  CheckStoredFeatures({true, data.path + "/feats.scp"}, front_end.features);
}

void ChunkMaker::Prefetch(const BatchPlan& plan) const {
  if (data_.shards.empty() || data_.holds_features) return;
  const int64_t samples = front_end_options_.features.SamplesFor(plan.frames);
  for (const ChunkPlan& chunk : plan.chunks)
    shards_.Prefetch(data_, *chunk.utterance, chunk.position, static_cast<int64_t>(samples * chunk.speed));
}

// Decodes only what the chunk needs.
std::pair<Wave, bool> ChunkMaker::ReadWave(ChunkPlan& plan, int64_t frames) const {
  const Utterance& utterance = *plan.utterance;
  std::optional<Decoder> decoder;
  std::optional<AudioView> audio;
  if (utterance.shard >= 0 && options_.channels.channel <= 0) audio = shards_.Open(data_, utterance);
  if (!audio) {
    auto source = ReadObject<AudioSource>(utterance.location);
    source.excerpt = utterance.excerpt;
    audio = decoder.emplace(source, options_.channels).View();
  }
  const FeatureOptions& features = front_end_options_.features;
  const double needed = std::ceil(features.SamplesFor(frames) * plan.speed * audio->rate / features.sample_frequency);
  const int64_t count = std::min(static_cast<int64_t>(needed), audio->num_samples);
  const int64_t first = Start(plan.position, count, audio->num_samples);
  plan.start_seconds = static_cast<double>(first) / audio->rate;
  Wave wave = Resample({audio->read(first, count), audio->rate}, features.sample_frequency, plan.speed);
  return {std::move(wave), count == audio->num_samples};
}

std::string ChunkMaker::Describe(const ChunkPlan& plan) const {
  return Format("{}: utterance {}", data_.path, Quote(plan.utterance->key));
}

std::pair<Matrix, bool> ChunkMaker::FromAudio(ChunkPlan& plan, int64_t frames) const {
  auto [wave, is_whole] = ReadWave(plan, frames);
  Random random(plan.seed, "augment");
  return {front_end_.Compute(augmenter_.Apply(std::move(wave), random), plan.seed), is_whole};
}

std::pair<Matrix, bool> ChunkMaker::FromFeatures(ChunkPlan& plan, int64_t frames) const {
  const Matrix features = ReadObject<Matrix>(plan.utterance->location);
  CheckFeatureShape(features, front_end_options_.features);
  const int64_t count = std::min(frames, features.Rows());
  const int64_t first = Start(plan.position, count, features.Rows());
  plan.start_seconds = first * front_end_options_.features.FrameShiftMs() / 1000.0;
  return {features.RowRange(first, count), count == features.Rows()};
}

Batch ChunkMaker::MakeBatch(BatchPlan plan) const {
  const int64_t frames = plan.frames;
  const int64_t dim = front_end_options_.features.Dim();
  Prefetch(plan);
  Batch batch{std::move(plan)};
  Vector values;
  values.reserve(batch.chunks.size() * frames * dim);
  for (ChunkPlan& item : batch.chunks) {
    auto [chunk, is_whole] = WithContext(
        Describe(item), [&] { return data_.holds_features ? FromFeatures(item, frames) : FromAudio(item, frames); });
    if (chunk.Rows() > frames) chunk = chunk.RowRange(0, frames);
    Normalize(chunk, front_end_options_.normalization);
    SpecAugment(chunk, options_.spec_augment, Random(item.seed, "masks"));
    batch.whole_frames.push_back(is_whole ? chunk.Rows() : 0);
    for (int64_t done = 0; done < frames; done += chunk.Rows())
      values.insert(values.end(), chunk.Values().begin(),
                    chunk.Values().begin() + std::min(chunk.Rows(), frames - done) * dim);
  }
  batch.features = {std::ssize(batch.chunks) * frames, dim, std::move(values)};
  return batch;
}

bool ChunkMaker::SuitsDevice() const {
  constexpr int kLongestFft = 4096;  // Twice as many floats fit in a block's shared memory.
  const FeatureOptions& how = front_end_options_.features;
  return !data_.holds_features && how.type == FeatureType::kFbank && how.convention == Convention::kKaldi &&
         !how.UsesEnergy() && how.use_power && how.use_log_fbank && std::has_single_bit<unsigned>(how.FftLength()) &&
         how.FftLength() <= kLongestFft && how.noise_floor == 0 &&
         front_end_options_.normalization != Normalization::kSlidingMean;
}

RawChunk ChunkMaker::Prepare(Wave wave, const ChunkPlan& plan, int64_t frames) const {
  const FeatureOptions& how = front_end_.Tables().options;
  RequireAFrame(how, std::ssize(wave.samples));
  Random random(plan.seed, "augment");
  RawChunk chunk{.effects = augmenter_.Draw(wave, random),
                 .frames = std::min(frames, how.NumFrames(std::ssize(wave.samples)))};
  // Recursive filters and codecs do not suit a GPU, so the CPU applies all effects.
  if (chunk.effects.ChangesChannel()) wave = std::exchange(chunk.effects, {}).ApplyTo(std::move(wave));
  chunk.samples = std::move(wave.samples);
  if (how.dither > 0) {
    Random dither{plan.seed};
    chunk.dither.resize(chunk.samples.size());
    AddGaussianNoise(chunk.dither, how.dither, dither);
  }
  chunk.masks = DrawMasks(chunk.frames, how.Dim(), options_.spec_augment, Random(plan.seed, "masks"));
  return chunk;
}

Batch ChunkMaker::MakeRawBatch(BatchPlan plan) const {
  Prefetch(plan);
  Batch batch{std::move(plan)};
  for (ChunkPlan& item : batch.chunks) {
    WithContext(Describe(item), [&] {
      auto [wave, is_whole] = ReadWave(item, batch.frames);
      batch.raw.push_back(Prepare(std::move(wave), item, batch.frames));
      batch.whole_frames.push_back(is_whole ? batch.raw.back().frames : 0);
    });
  }
  return batch;
}

}  // namespace timbre
