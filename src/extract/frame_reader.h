#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "audio/view.h"
#include "feat/front_end.h"
#include "feat/vad.h"

namespace timbre {

// Reads an utterance's unnormalised features from first to last, without holding them all in memory.
class FrameReader {
 public:
  explicit FrameReader(Matrix features);

  // Reads blocks of at most `block_seconds`. With `vad`, reads the audio twice, and gives only voiced frames.
  FrameReader(const FrontEnd& front_end, const AudioView& audio, uint64_t dither_seed, double block_seconds,
              const std::optional<VadOptions>& vad);

  int64_t NumFrames() const { return num_frames_; }
  // `first` may not be lower than in the previous call.
  Matrix Read(int64_t first, int64_t count);
  // Whether these frames, which must have been read, hold only dither on constant samples.
  bool IsOnlyDither(int64_t first, int64_t count) const;

 private:
  std::function<Matrix()> next_block_;
  int64_t num_frames_ = 0;
  int64_t dim_ = 0;
  int64_t first_held_ = 0;
  Vector held_;
  // Whether the samples change, for each frame shift so far. Null without dither, or where VAD drops silence.
  std::shared_ptr<std::vector<bool>> changes_;
};

}  // namespace timbre
