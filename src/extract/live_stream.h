#pragma once

#include <memory>

#include "extract/extractor.h"
#include "feat/feature_stream.h"

namespace timbre {

namespace engine {
class LiveNetwork;
}

// Streams audio through a network, and gives the embedding of all audio so far. Whole-utterance normalisation is
// replaced by the defaults of apply-cmvn-sliding: over the last 600 frames, and at the start over 100.
class LiveStream {
 public:
  // Throws for a network that cannot stream, naming the operation.
  LiveStream(const Extractor& extractor, double rate);
  ~LiveStream();

  // The samples are on the 16-bit scale, as in a Wave.
  void Accept(std::span<const float> samples);
  // Marks the end of the audio, which completes the last frames.
  void Finish();

  int64_t NumFrames() const { return num_frames_; }
  // Whether there are enough frames, and they are not all the same.
  bool HasEmbedding() const { return num_frames_ >= extractor_.MinFrames() && varies_; }
  Vector Embedding();

 private:
  void TakeFrames();
  Matrix NormalizedRecent() const;

  const Extractor& extractor_;
  std::unique_ptr<engine::LiveNetwork> network_;
  FeatureStream features_;
  Matrix recent_;  // The latest frames, before normalisation.
  int64_t num_frames_ = 0;
  int64_t num_passed_ = 0;  // The frames passed to the network so far.
  std::optional<float> first_sample_;
  bool samples_vary_ = false;  // Checked on the samples, since dither makes the features of silence vary.
  bool varies_ = false;
  bool finished_ = false;
};

}  // namespace timbre
