#pragma once

#include <memory>
#include <mutex>

#include "audio/audio_reader.h"
#include "audio/source.h"

namespace timbre {

// Lock this mutex while libsndfile opens a file, since that library keeps the cause of a failure in a global.
std::mutex& SndfileOpenMutex();

// Decodes audio with libsndfile, either by seeking or sequentially.
class SndfileReader : public AudioReader {
 public:
  // Returns null for an unknown format, and for MPEG audio, where libsndfile would stop at a guessed length.
  static std::unique_ptr<SndfileReader> Open(SourceBytes bytes);

  // Whether the header's length and seeking can be trusted. Otherwise the audio must be decoded from its start.
  virtual bool CanSeek() const = 0;
  // Reads the next block, which is empty at the end. Throws for damage, or a length that contradicts the header.
  virtual Matrix ReadNext() = 0;
};

}  // namespace timbre
