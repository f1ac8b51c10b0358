// Scores a trial list from tables of embeddings, for score-cosine, score-plda and score-deployed.
#pragma once

#include <string>

#include "backend/scoring/chain.h"

namespace timbre {

struct CohortOptions {
  std::string rspecifier;
  std::string spk2utt;
  int64_t top = 300;

  void Register(Options& options);
  // Does nothing without --cohort.
  void AddTo(ScoringChain& chain, int num_threads) const;
};

struct TrialScoringOptions {
  std::string spk2utt;
  std::string num_utts;
  std::string durations;
  std::string magnitudes_out;
  std::string cohort_means_out;
  bool allow_whole_audio = false;
  bool allow_other_network = false;
  int num_threads = 1;

  // Registers the options of the tools whose scores are not yet calibrated.
  void Register(Options& options);
};

// Writes a score for each trial. Loads only the embeddings that the trials name, and throws if any is missing.
void ScoreTrials(const ScoringChain& chain, const TrialScoringOptions& options, const std::string& trials_rxfilename,
                 const std::string& enroll_rspecifier, const std::string& test_rspecifier,
                 const std::string& wxfilename);

}  // namespace timbre
