#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/options.h"
#include "corpus/sound_bank.h"

namespace timbre {

// Numbers to draw from evenly, written "LOW,HIGH" or as one number.
struct Range {
  double low = 0;
  double high = 0;

  double Draw(Random& random) const { return random.Uniform(low, high); }
};

// A source is a folder of audio or a data directory; empty or "none" is none.
struct AugmentOptions {
  std::string musan;
  std::string noise;
  std::string music;
  std::string babble;
  std::string rirs;
  double probability = 0.6;
  Range noise_snr_db = {0, 15};
  Range music_snr_db = {5, 15};
  Range babble_snr_db = {13, 20};
  Range babble_speakers = {3, 7};
  Range volume_db;
  double telephone_probability = 0;

  void Register(Options& options);
};

// What is drawn for one piece of audio. It does not depend on the samples.
struct Effects {
  Vector response;  // Of a room; may be empty.
  Vector sound;     // To add; may be empty.
  double snr_db = 0;
  bool telephone = false;
  float gain = 1;

  // The result is turned down if it would pass full scale.
  Wave ApplyTo(Wave wave) &&;
};

// Changes audio at random, as the options say. Thread-safe.
class Augmenter {
 public:
  explicit Augmenter(AugmentOptions options);

  // With `probability`, one of reverberation and added sound, each as likely as the other; then the telephone band
  // and the volume.
  Effects Draw(const Wave& wave, Random& random) const;
  Wave Apply(Wave wave, Random& random) const;

  // "noise, reverberation"; empty if it changes nothing.
  std::string Describe() const;
  // Of the sources' recordings; 0 if there are none.
  uint64_t Fingerprint() const;
  uint64_t ContentChecksum() const;

 private:
  struct Additive {
    const char* name;
    std::shared_ptr<const SoundBank> bank;  // Null for synthetic noise.
    Range snr_db;
    Range voices;
  };
  void DrawSound(const Wave& wave, Random& random, Effects& effects) const;

  AugmentOptions options_;
  std::vector<Additive> additives_;
  bool reverberates_ = false;
  std::shared_ptr<const SoundBank> responses_;  // Null for simulated rooms.
};

}  // namespace timbre
