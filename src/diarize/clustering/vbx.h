// VBx clustering: a Bayesian hidden Markov model whose states are speakers (Landini et al. 2022).
#pragma once

#include "diarize/clustering/agglomerative.h"

namespace timbre {

struct VbxModel {
  // The windows' embeddings in order of time, scaled so that their within-speaker covariance is the identity.
  Dense rows;
  DenseRow psi;  // The between-speaker variances.
  double fa = 0;
  double fb = 0;
  double loop_probability = 0;
  // If the windows have tracks, a speaker goes on from one window of a track to its next, not to the next in time.
  std::vector<int> tracks;
};

struct VbxFit {
  Labels labels;
  int count = 0;
  double bound = 0;  // The evidence lower bound (ELBO), up to a constant.
};

// Refines the labels in `start`. Speakers may drop out, but none is added.
VbxFit RunVbx(const VbxModel& model, const Labels& start, int num_threads);

}  // namespace timbre
