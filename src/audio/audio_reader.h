#pragma once

#include <cstdint>

#include "table/matrix.h"

namespace timbre {

// All the channels of a recording, read by position.
class AudioReader {
 public:
  virtual ~AudioReader() = default;

  virtual int Rate() const = 0;
  virtual int NumChannels() const = 0;
  virtual int64_t NumSamples() const = 0;
  // A row for each channel, on the scale of kFullScale. Throws if the samples are not all there.
  virtual Matrix Read(int64_t first, int64_t count) = 0;
};

}  // namespace timbre
