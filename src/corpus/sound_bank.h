#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/source.h"
#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

// The noise, music, speech or impulse responses that augmentation draws from: the recordings of a data or egs
// directory, or the audio files under any other folder. Only their locations are held in memory. Thread-safe.
class SoundBank {
 public:
  // Throws if `dir` holds no audio.
  explicit SoundBank(const std::string& dir);

  // Returns `count` samples from a random place in a random recording, which is looped if it is too short.
  Vector DrawExcerpt(int64_t count, double rate, Random& random) const;
  // Returns a random recording as an impulse response, cut to 4 s, which is enough for any room.
  Vector DrawResponse(double rate, Random& random) const;

  // A hash of the recordings' names, which does not depend on where they are stored.
  uint64_t Fingerprint() const { return fingerprint_; }
  // Reads the recordings and hashes their bytes. Above 100,000 recordings, it reads an evenly spaced sample.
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
