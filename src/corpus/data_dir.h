#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/source.h"

namespace timbre {

enum class InputKind { kAuto, kAudio, kFeatures };

struct Utterance {
  std::string key;
  std::string location;  // The utterance's wav.scp or feats.scp entry, or "shard:offset" in egs.
  Excerpt excerpt;
  int speaker = 0;  // An index into DataDir::speakers.
  // In egs, these give the shard that holds the utterance and its byte range there.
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
  std::vector<std::string> shards;  // The paths of the shards, in an egs directory.

  // kAuto takes the audio where there is a wav.scp.
  // With `labels_optional` and no utt2spk, each utterance is a speaker of its own.
  static DataDir Read(const std::string& path, InputKind kind, bool labels_optional = false);

  // A hash of the utterances, their times, their speakers and their order in shards, but not of the audio's paths.
  uint64_t Fingerprint() const;
};

}  // namespace timbre
