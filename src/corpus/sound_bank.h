#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/source.h"
#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

// Recordings to draw from: those of a data or egs directory, or the audio files under any other folder. Only their
// names are held. Thread-safe.
class SoundBank {
 public:
  // Throws if there are none.
  explicit SoundBank(const std::string& dir);

  // A random stretch of a random recording, repeated if that is too short.
  Vector Stretch(int64_t count, double rate, Random& random) const;
  // A random recording, up to a length that no room's response needs.
  Vector Response(double rate, Random& random) const;

  // Of the recordings' names, wherever they are kept.
  uint64_t Fingerprint() const { return fingerprint_; }
  // Of their bytes, which it reads. Of a bank as large as a corpus, it reads a sample.
  uint64_t ContentChecksum() const;

 private:
  struct Sound {
    std::string location;
    Excerpt excerpt;
  };
  void Add(std::string_view name, Sound sound);
  Vector Read(double seconds, double rate, bool from_start, Random& random) const;

  std::vector<Sound> sounds_;
  uint64_t fingerprint_ = 0;
};

}  // namespace timbre
