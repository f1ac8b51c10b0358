#pragma once

#include "corpus/rttm.h"
#include "diarize/clustering/agglomerative.h"

namespace timbre {

// How one speaker's embeddings vary in a recording. Windows that follow one another mostly share a speaker, so this
// needs no labels, and holds for any network.
struct Variation {
  double squared_distance = 0;  // Between two windows of a speaker that share no audio; 0 if no two are like that.
  double freedom = 0;           // The dimensions that it would fill evenly.
  double overlap = 1;           // How many windows hear each moment.

  // The windows are in order of time.
  static Variation Of(const Dense& rows, const std::vector<TimeSpan>& windows);
};

}  // namespace timbre
