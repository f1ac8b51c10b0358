// A Bayesian hidden Markov model whose states are speakers (Landini et al. 2022).
#pragma once

#include "diarize/clustering/agglomerative.h"

namespace timbre {

struct VbxModel {
  // Windows in order of time, with the identity as their covariance within a speaker.
  Dense rows;
  DenseRow psi;  // The variances between speakers.
  double fa = 0;
  double fb = 0;
  double loop_probability = 0;
};

struct VbxFit {
  Labels labels;
  int count = 0;
  double bound = 0;  // On the evidence, but for a constant.
};

// Speakers of `start` may drop out, but none comes in.
VbxFit RunVbx(const VbxModel& model, const Labels& start, int num_threads);

}  // namespace timbre
