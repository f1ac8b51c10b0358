#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "audio/wave.h"

namespace timbre {

// Mono audio that is read on demand, so that a long recording need not be in memory. Its source must outlive the view.
struct AudioView {
  // Returns `count` samples, starting at `first`.
  std::function<Vector(int64_t first, int64_t count)> read;
  int64_t num_samples = 0;
  double rate = 0;

  static AudioView Of(const Wave& wave);

  double Seconds() const { return static_cast<double>(num_samples) / rate; }
  // Concatenates `spans`, which are sample ranges [begin, end) in increasing order.
  AudioView Join(std::vector<std::pair<int64_t, int64_t>> spans) const;
  // Low-pass filters the audio, removing the frequencies above `hz`.
  AudioView Below(double hz) const;
};

// Reads ranges that may overlap, in order of their start, and decodes each sample once.
class SampleBuffer {
 public:
  explicit SampleBuffer(AudioView audio) : audio_(std::move(audio)) {}

  Wave Read(int64_t first, int64_t end);

 private:
  AudioView audio_;
  int64_t first_ = 0;
  Vector held_;
};

}  // namespace timbre
