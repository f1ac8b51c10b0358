#pragma once

#include <map>
#include <string>
#include <vector>

#include "corpus/data_dir.h"
#include "decide/conditions.h"
#include "decide/verifier.h"

namespace timbre {

// A trial, as the indices of two utterances in a SpeakerSample.
struct TrialPair {
  int32_t first;
  int32_t second;
  bool is_target;
};
using TrialPairs = std::vector<TrialPair>;

// The embeddings of a sample's utterances in one recording condition.
struct ConditionEmbeddings {
  Voiceprints prints;
  std::vector<int32_t> rows;  // Each utterance's row in `prints`; -1 if not copied, or with too little speech.
  Groups speakers;            // Groups the rows of `prints`.
};

struct SampleSize {
  int64_t utterances = 0;
  std::span<const Condition> conditions;  // The degraded conditions, in addition to Condition::kAsIs.
  int64_t copied_utterances = 0;
};

// A sample of a data directory's utterances, embedded clean and as degraded copies. The DataDir must outlive it.
struct SpeakerSample {
  const DataDir* data;
  std::vector<const Utterance*> utterances;
  std::map<Condition, ConditionEmbeddings> copies;

  // Embeds at most `size.utterances` utterances, spread evenly over the speakers.
  static SpeakerSample Embed(const Verifier& verifier, const DataDir& data, const SampleSize& size,
                             const JobOptions& options);
  // Reads stored embeddings, which have no durations. Throws unless `verifier` reproduces the first of them.
  static SpeakerSample Read(const Verifier& verifier, const DataDir& data, const std::string& rspecifier);

  const ConditionEmbeddings& AsIs() const { return copies.at(Condition::kAsIs); }
  // If most speakers have several sessions, target pairs within a session are left out, since they are too easy.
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

// Scores a sample's pairs with a chain. The chain and the sample must outlive the scorer.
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
