#pragma once

#include "audio/resample.h"
#include "base/random.h"
#include "feat/front_end.h"

namespace timbre {

// Computes the same features as FrontEnd::Compute from streaming audio. With convention=speechbrain, though, the 80 dB
// floor is relative to the maximum of each Take, not of the whole utterance.
class FeatureStream {
 public:
  FeatureStream(const FrontEnd& front_end, double rate, uint64_t dither_seed);

  void Accept(const Vector& samples);
  // Marks the end of the audio, which completes the last frames.
  void Finish();
  // Returns the frames completed since the last call; perhaps none.
  Matrix Take();

 private:
  void Append(Vector samples);

  const FrontEnd& front_end_;
  Resampler resampler_;
  Random dither_;
  Vector undithered_;
  Vector samples_;  // Starts at sample `first_frame_` * FrameShift() of the stream.
  int64_t first_frame_ = 0;
  int64_t taken_ = 0;
  bool finished_ = false;
};

}  // namespace timbre
