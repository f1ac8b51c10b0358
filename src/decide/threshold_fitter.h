#pragma once

#include "decide/speaker_sample.h"

namespace timbre {

// Fits a scoring chain's calibration and threshold on held-out pairs. The sample and the pairs must outlive the fitter.
class ThresholdFitter {
 public:
  ThresholdFitter(const SpeakerSample& sample, const TrialPairs& pairs, double false_accept_rate, int num_threads)
      : sample_(sample), pairs_(pairs), rate_(false_accept_rate), num_threads_(num_threads) {}

  // Fits the calibration on the clean audio. `chain` must not be calibrated yet.
  void Calibrate(const std::vector<std::string>& quality_names, ScoringChain& chain) const;
  // Sets the threshold and the margins, so that the false-accept rate holds for clean audio, and with one or both sides
  // in each of the `conditions`. `chain` must have no margins or guard yet.
  void SetThreshold(std::span<const Condition> conditions, ScoringChain& chain) const;

 private:
  const SpeakerSample& sample_;
  const TrialPairs& pairs_;
  double rate_;
  int num_threads_;
};

}  // namespace timbre
