#pragma once

#include <memory>
#include <mutex>

#include "audio/audio_reader.h"
#include "audio/source.h"

namespace timbre {

// Hold it while libsndfile opens a file, since that library keeps the cause of a failure in a global.
std::mutex& SndfileOpenMutex();

class SndfileReader : public AudioReader {
 public:
  // Null unless libsndfile knows the format. MPEG audio is left to FFmpeg, since libsndfile stops at a guessed length.
  static std::unique_ptr<SndfileReader> Open(SourceBytes bytes);

  // Whether the header's length and seeking can be trusted. Otherwise the audio must be decoded from its start.
  virtual bool CanSeek() const = 0;
  // The next samples, and none at the end. Throws for damage, and if the end is not where the header says.
  virtual Matrix ReadNext() = 0;
};

}  // namespace timbre
