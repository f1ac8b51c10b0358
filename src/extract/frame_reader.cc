#include "extract/frame_reader.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "feat/feature_stream.h"

namespace timbre {

namespace {

// The features of some audio, a block at a time.
class Blocks {
 public:
  Blocks(const FrontEnd& front_end, FrameReader::Samples samples, int64_t num_samples, double rate, uint64_t seed,
         int64_t block)
      : stream_(std::make_shared<FeatureStream>(front_end, rate, seed)),
        samples_(std::move(samples)),
        num_samples_(num_samples),
        block_(block) {}

  bool AtEnd() const { return position_ == num_samples_; }

  Matrix Next() {
    if (AtEnd()) throw Error("the audio ends before its last frame");
    const Vector samples = samples_(position_, std::min(block_, num_samples_ - position_));
    if (position_ == 0) first_sample_ = samples[0];
    position_ += std::ssize(samples);
    constant_ = constant_ && std::ranges::count(samples, first_sample_) == std::ssize(samples);
    stream_->Accept(samples);
    if (AtEnd() && constant_) throw Error("no speech: the audio is digital silence");
    if (AtEnd()) stream_->Finish();
    return stream_->Take();
  }

 private:
  std::shared_ptr<FeatureStream> stream_;
  FrameReader::Samples samples_;
  int64_t num_samples_;
  int64_t block_;
  int64_t position_ = 0;
  float first_sample_ = 0;
  bool constant_ = true;
};

// The log energy that compute-vad takes from MFCCs, on the frames of `features`.
FeatureOptions EnergyOptions(const FeatureOptions& features) {
  return {.sample_frequency = features.sample_frequency,
          .frame_length_ms = features.frame_length_ms,
          .frame_shift_ms = features.frame_shift_ms,
          .snip_edges = features.snip_edges && features.convention == Convention::kKaldi,
          .num_mel_bins = 3,
          .use_energy = true};
}

Vector VoicedFrames(Blocks blocks, const VadOptions& options) {
  Vector energy;
  while (!blocks.AtEnd()) {
    const Matrix block = blocks.Next();
    for (int64_t row = 0; row < block.Rows(); ++row) energy.push_back(block(row, 0));
  }
  return DetectVoice({std::ssize(energy), 1, energy}, options);
}

// Gives what `samples` gives, and notes in `changes` each span of `shift` samples that is not constant.
FrameReader::Samples Watched(FrameReader::Samples samples, double shift, std::shared_ptr<std::vector<bool>> changes) {
  return [samples = std::move(samples), shift, changes = std::move(changes)](int64_t first, int64_t count) {
    Vector block = samples(first, count);
    changes->resize(static_cast<size_t>((first + count) / shift) + 1);
    for (int64_t i = 1; i < count; ++i) {
      if (block[i] != block[i - 1]) (*changes)[static_cast<size_t>((first + i - 1) / shift)] = true;
    }
    return block;
  };
}

}  // namespace

FrameReader::FrameReader(Matrix features)
    : num_frames_(features.Rows()), dim_(features.Cols()), held_(features.Values().begin(), features.Values().end()) {}

FrameReader::FrameReader(const FrontEnd& front_end, const Samples& samples, int64_t num_samples, double rate,
                         uint64_t dither_seed, double block_seconds, const std::optional<VadOptions>& vad) {
  const FeatureOptions& options = front_end.Tables().options;
  const int64_t resampled = std::llround(num_samples * double{options.sample_frequency} / rate);
  RequireAFrame(options, resampled);
  num_frames_ = options.NumFrames(resampled);
  dim_ = options.Dim();
  const auto block = static_cast<int64_t>(std::clamp<double>(block_seconds * rate, 1, num_samples));
  Vector voiced;
  if (vad) {
    if (options.IsWaveform()) throw Error("--vad drops frames, and this model reads a waveform. Use --detect-speech");
    const FrontEnd energy(EnergyOptions(options));
    voiced = VoicedFrames({energy, samples, num_samples, rate, 0, block}, *vad);
    voiced.resize(num_frames_);
    num_frames_ = std::ranges::count(voiced, 1);
    if (num_frames_ == 0) throw Error("no speech: no frame is voiced");
  }
  if (!vad && options.dither != 0) changes_ = std::make_shared<std::vector<bool>>();
  const Samples source = changes_ ? Watched(samples, rate * options.FrameShiftMs() / 1000, changes_) : samples;
  next_block_ = [blocks = Blocks(front_end, source, num_samples, rate, dither_seed, block), voiced = std::move(voiced),
                 next = int64_t{0}]() mutable {
    Matrix frames = blocks.Next();
    if (voiced.empty()) return frames;
    const Vector own(voiced.begin() + next, voiced.begin() + next + frames.Rows());
    next += frames.Rows();
    return std::ranges::count(own, 1) > 0 ? SelectVoicedFrames(frames, own) : Matrix();
  };
}

bool FrameReader::IsOnlyDither(int64_t first, int64_t count) const {
  if (!changes_) return false;
  const auto at = [&](int64_t frame) { return changes_->begin() + std::min(frame, std::ssize(*changes_)); };
  return std::count(at(first), at(first + count), true) == 0;
}

Matrix FrameReader::Read(int64_t first, int64_t count) {
  while (first_held_ + std::ssize(held_) / dim_ < first + count) {
    const int64_t dropped = std::min(first - first_held_, std::ssize(held_) / dim_);
    held_.erase(held_.begin(), held_.begin() + dropped * dim_);
    first_held_ += dropped;
    const Matrix block = next_block_();
    held_.insert(held_.end(), block.Values().begin(), block.Values().end());
  }
  const auto begin = held_.begin() + (first - first_held_) * dim_;
  return {count, dim_, Vector(begin, begin + count * dim_)};
}

}  // namespace timbre
