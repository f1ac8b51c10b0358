#pragma once

#include "corpus/rttm.h"
#include "diarize/clustering/agglomerative.h"

namespace timbre {

// Estimates how one speaker's embeddings vary in a recording. Consecutive windows mostly share a speaker, so the
// estimate needs no labels, and works for any network.
struct WithinSpeakerVariation {
  double squared_distance = 0;  // Between two non-overlapping windows of a speaker; 0 if there are none.
  double effective_dim = 0;     // The number of dimensions over which the variation spreads evenly.
  double overlap = 1;           // The mean number of windows that cover a moment of speech.

  // The windows are in order of time.
  static WithinSpeakerVariation Of(const Dense& rows, const std::vector<TimeSpan>& windows);
};

}  // namespace timbre
