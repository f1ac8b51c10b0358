#pragma once

#include <string>
#include <vector>

#include "corpus/data_dir.h"
#include "decide/judge.h"

namespace timbre {

struct TrialPair {
  int32_t first;
  int32_t second;
  bool is_target;
};
using TrialPairs = std::vector<TrialPair>;

// Embedded utterances of a data directory, which must outlive it.
struct SpeakerSample {
  const DataDir* data;
  std::vector<const Utterance*> utterances;
  Voiceprints prints;
  Groups speakers;
  std::vector<int32_t> owners;

  // At most `count`, and as many of each speaker as that allows.
  static SpeakerSample Embed(const Judge& judge, const DataDir& data, int64_t count, const JobOptions& options);
  // Without durations. Throws unless the first is what `judge` makes of its utterance.
  static SpeakerSample Read(const Judge& judge, const DataDir& data, const std::string& rspecifier);

  // Where most speakers have several sessions, pairs within one are left out, since they are too easy.
  TrialPairs AllPairs() const;

 private:
  void Add(const Utterance& utterance, const Voiceprint& print);
};

}  // namespace timbre
