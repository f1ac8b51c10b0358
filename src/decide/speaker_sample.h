#pragma once

#include <map>
#include <string>
#include <vector>

#include "corpus/data_dir.h"
#include "decide/conditions.h"
#include "decide/verifier.h"

namespace timbre {

// Two utterances of a sample.
struct TrialPair {
  int32_t first;
  int32_t second;
  bool is_target;
};
using TrialPairs = std::vector<TrialPair>;

// The utterances of a sample in one condition.
struct Copies {
  Voiceprints prints;
  std::vector<int32_t> rows;  // In `prints`, of each utterance; -1 if it was not copied, or has too little speech.
  Groups speakers;            // Of `prints`.
};

struct SampleSize {
  int64_t utterances = 0;
  std::span<const Condition> conditions;  // Beside Condition::kAsIs.
  int64_t copied_utterances = 0;
};

// Embedded utterances of a data directory, which must outlive it.
struct SpeakerSample {
  const DataDir* data;
  std::vector<const Utterance*> utterances;
  std::map<Condition, Copies> copies;

  // At most so many utterances, and as many of each speaker as that allows.
  static SpeakerSample Embed(const Verifier& verifier, const DataDir& data, const SampleSize& size,
                             const JobOptions& options);
  // Without durations. Throws unless they are what `verifier` makes of the utterances.
  static SpeakerSample Read(const Verifier& verifier, const DataDir& data, const std::string& rspecifier);

  const Copies& AsIs() const { return copies.at(Condition::kAsIs); }
  // Where most speakers have several sessions, pairs within one are left out, since they are too easy.
  TrialPairs AllPairs() const;

 private:
  void Add(const Utterance& utterance, const std::map<Condition, std::optional<Voiceprint>>& prints);
};

// A trial whose two sides both have enough speech.
struct ScoredTrial {
  double score;
  Band band;
  bool is_target;
  std::pair<int32_t, int32_t> speakers;
  const Qualities* first;
  const Qualities* second;
};

// Scores a sample's pairs with a chain. Both must outlive it.
class SampleScorer {
 public:
  SampleScorer(const ScoringChain& chain, const SpeakerSample& sample, int num_threads);

  std::vector<ScoredTrial> Score(const TrialPairs& pairs, Condition first, Condition second) const;

 private:
  const ScoringChain& chain_;
  const SpeakerSample& sample_;
  std::map<Condition, PreparedEmbeddings> sides_;
};

}  // namespace timbre
