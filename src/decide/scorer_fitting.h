// The parts of a scoring chain that come before its calibration.
#pragma once

#include "decide/speaker_sample.h"

namespace timbre {

enum class Scoring { kCosine, kPlda };

// A back end that is trained on speakers. It helps on audio like theirs.
struct BackendOptions {
  Scoring scoring = Scoring::kCosine;
  int lda_dim = 0;
  int64_t cohort_size = 0;
  int64_t cohort_top = 300;

  void Register(Options& options);
  bool IsAskedFor() const { return scoring == Scoring::kPlda || lda_dim > 0 || cohort_size != 0; }
};

ScoringChain FitBackend(const Copies& train, const BackendOptions& options, int num_threads);

// Cosine, without the directions in which the sample's `channels` move its embeddings. It subtracts no mean, since any
// two recordings from elsewhere would share their distance from that mean, and so seem alike.
ScoringChain FitPlainCosine(const SpeakerSample& sample, std::span<const Condition> channels);

// How far `condition` moves all unit-length embeddings of the sample in one direction.
double CommonShift(const SpeakerSample& sample, Condition condition);

// For a chain that scores by distance. A longer recording has a less noisy embedding, which lies nearer to those of
// impostors too. The measure takes that gain away from recordings longer than the sample's usual ones.
Calibration::Measure FitLengthPenalty(const Copies& copies, const Projection& projection, double weight_of_score);

// For ScoringChain::wideband_detector. Empty unless the sample has both wideband and telephone speech.
Vector FitWidebandDetector(const SpeakerSample& sample);

}  // namespace timbre
