#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/source.h"

namespace timbre {

enum class InputKind { kAuto, kAudio, kFeatures };

struct Utterance {
  std::string key;
  std::string location;  // Its wav.scp or feats.scp entry.
  Excerpt excerpt;
  int speaker = 0;  // Into DataDir::speakers.
};

// The labelled utterances of a Kaldi data directory: utt2spk, with feats.scp or with wav.scp and perhaps segments.
// Utterances and speakers are sorted, so the order of lines changes nothing.
struct DataDir {
  std::string path;
  bool holds_features = false;
  std::vector<Utterance> utterances;
  std::vector<std::string> speakers;

  // kAuto takes the audio where there is a wav.scp.
  static DataDir Read(const std::string& path, InputKind kind);

  // Changes with the utterances, their times and their speakers, but not with where the audio is kept.
  uint64_t Fingerprint() const;
};

}  // namespace timbre
