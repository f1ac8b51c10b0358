#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "audio/wave.h"

namespace timbre {

// One channel of audio that is read in parts, so that a long recording need not be held. Its source must outlive it.
struct AudioView {
  // Gives `count` samples from `first` on.
  std::function<Vector(int64_t first, int64_t count)> read;
  int64_t num_samples = 0;
  double rate = 0;

  static AudioView Of(const Wave& wave);

  double Seconds() const { return static_cast<double>(num_samples) / rate; }
  // The samples of `spans`, joined. Each span is a first sample and the one after its last, and they are in order.
  AudioView Join(std::vector<std::pair<int64_t, int64_t>> spans) const;
  // Without the frequencies above `hz`.
  AudioView Below(double hz) const;
};

}  // namespace timbre
