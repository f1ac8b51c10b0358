#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/source.h"

namespace timbre {

enum class InputKind { kAuto, kAudio, kFeatures };

struct Utterance {
  std::string key;
  std::string location;  // Its wav.scp or feats.scp entry, or its place in a shard.
  Excerpt excerpt;
  int speaker = 0;  // Into DataDir::speakers.
  // In egs: which shard holds it, and which bytes.
  int shard = -1;
  int64_t offset = 0;
  int64_t size = 0;
};

// The labelled utterances of a Kaldi data directory (utt2spk, with feats.scp or with wav.scp and perhaps segments)
// or of an egs directory. Utterances and speakers are sorted, so the order of lines changes nothing.
struct DataDir {
  std::string path;
  bool holds_features = false;
  std::vector<Utterance> utterances;
  std::vector<std::string> speakers;
  std::vector<std::string> shards;  // Their paths, if it is an egs directory.

  // kAuto takes the audio where there is a wav.scp.
  // With `labels_optional` and no utt2spk, each utterance is a speaker of its own.
  static DataDir Read(const std::string& path, InputKind kind, bool labels_optional = false);

  // Changes with the utterances, their times, their speakers and their order in shards, but not with where the audio
  // is kept.
  uint64_t Fingerprint() const;
};

}  // namespace timbre
