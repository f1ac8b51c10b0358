#include "extract/frame_reader.h"

#include <algorithm>
#include <cmath>

#include "feat/feature_stream.h"

namespace timbre {

namespace {

// Computes the features of some audio, a block at a time.
class FeatureBlockReader {
 public:
  FeatureBlockReader(const FrontEnd& front_end, const AudioView& audio, uint64_t seed, int64_t block)
      : stream_(std::make_shared<FeatureStream>(front_end, audio.rate, seed)), audio_(audio), block_(block) {}

  bool AtEnd() const { return position_ == audio_.num_samples; }

  Matrix Next() {
    if (AtEnd()) throw Error("the audio ends before its last frame");
    const Vector samples = audio_.read(position_, std::min(block_, audio_.num_samples - position_));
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
  AudioView audio_;
  int64_t block_;
  int64_t position_ = 0;
  float first_sample_ = 0;
  bool constant_ = true;
};

// Returns options for the log energy that compute-vad takes from MFCCs, with the framing of `features`.
FeatureOptions EnergyOptions(const FeatureOptions& features) {
  return {.sample_frequency = features.sample_frequency,
          .frame_length_ms = features.frame_length_ms,
          .frame_shift_ms = features.frame_shift_ms,
          .snip_edges = features.snip_edges && features.convention == Convention::kKaldi,
          .num_mel_bins = 3,
          .use_energy = true};
}

Vector VoicedFrames(FeatureBlockReader blocks, const VadOptions& options) {
  Vector energy;
  while (!blocks.AtEnd()) {
    const Matrix block = blocks.Next();
    for (int64_t row = 0; row < block.Rows(); ++row) energy.push_back(block(row, 0));
  }
  return DetectVoice({std::ssize(energy), 1, energy}, options);
}

// Wraps `audio` so that each read marks in `changes` every span of `shift` samples that is not constant.
AudioView TrackChanges(AudioView audio, double shift, std::shared_ptr<std::vector<bool>> changes) {
  audio.read = [read = audio.read, shift, changes = std::move(changes)](int64_t first, int64_t count) {
    Vector block = read(first, count);
    changes->resize(static_cast<size_t>((first + count) / shift) + 1);
    for (int64_t i = 1; i < count; ++i) {
      if (block[i] != block[i - 1]) (*changes)[static_cast<size_t>((first + i - 1) / shift)] = true;
    }
    return block;
  };
  return audio;
}

}  // namespace

FrameReader::FrameReader(Matrix features)
    : num_frames_(features.Rows()), dim_(features.Cols()), held_(features.Values().begin(), features.Values().end()) {}

FrameReader::FrameReader(const FrontEnd& front_end, const AudioView& audio, uint64_t dither_seed, double block_seconds,
                         const std::optional<VadOptions>& vad) {
  const FeatureOptions& options = front_end.Tables().options;
  const int64_t resampled = std::llround(audio.num_samples * double{options.sample_frequency} / audio.rate);
  RequireAFrame(options, resampled);
  num_frames_ = options.NumFrames(resampled);
  dim_ = options.Dim();
  const auto block = static_cast<int64_t>(std::clamp<double>(block_seconds * audio.rate, 1, audio.num_samples));
  Vector voiced;
  if (vad) {
    if (options.IsWaveform()) throw Error("--vad drops frames, and this model reads a waveform. Use --detect-speech");
    const FrontEnd energy(EnergyOptions(options));
    voiced = VoicedFrames({energy, audio, 0, block}, *vad);
    voiced.resize(num_frames_);
    num_frames_ = std::ranges::count(voiced, 1);
    if (num_frames_ == 0) throw Error("no speech: no frame is voiced");
  }
  if (!vad && options.dither != 0) changes_ = std::make_shared<std::vector<bool>>();
  const AudioView source = changes_ ? TrackChanges(audio, audio.rate * options.FrameShiftMs() / 1000, changes_) : audio;
  next_block_ = [blocks = FeatureBlockReader(front_end, source, dither_seed, block), voiced = std::move(voiced),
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
