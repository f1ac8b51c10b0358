#pragma once

#include "decide/speaker_sample.h"

namespace timbre {

// Fits the parts of a scoring chain that follow its scorer, on pairs of held-out utterances. Both must outlive it.
class ThresholdFitter {
 public:
  ThresholdFitter(const SpeakerSample& sample, const TrialPairs& pairs, double false_accept_rate, int num_threads)
      : sample_(sample), pairs_(pairs), rate_(false_accept_rate), num_threads_(num_threads) {}

  // On the audio as it is. `chain` must not be calibrated yet.
  void Calibrate(const std::vector<std::string>& quality_names, ScoringChain& chain) const;
  // Sets the threshold and the margins, so that the rate holds for the audio as it is, and with one side or both in
  // each of the `conditions`. `chain` must have no margins or guard yet.
  void SetThreshold(std::span<const Condition> conditions, ScoringChain& chain) const;

 private:
  const SpeakerSample& sample_;
  const TrialPairs& pairs_;
  double rate_;
  int num_threads_;
};

}  // namespace timbre
