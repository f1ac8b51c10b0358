#pragma once

#include <cstdint>

#include "table/matrix.h"

namespace timbre {

// An interface for random access to the decoded samples of all channels of a recording.
class AudioReader {
 public:
  virtual ~AudioReader() = default;

  virtual int Rate() const = 0;
  virtual int NumChannels() const = 0;
  virtual int64_t NumSamples() const = 0;
  // Returns [channels, count] samples on the scale of kFullScale. Throws if some of them are missing.
  virtual Matrix Read(int64_t first, int64_t count) = 0;
};

}  // namespace timbre
