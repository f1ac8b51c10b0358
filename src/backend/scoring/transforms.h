// Trains LDA, whitening and CORAL matrices. The offset is the last column, as in Kaldi's ivector-transform.
#pragma once

#include "backend/vectors/embeddings.h"
#include "base/options.h"

namespace timbre {

struct LdaOptions {
  int dim = 0;
  double total_covariance_factor = 0;

  void Register(Options& options);
};

// LDA projects onto the directions that best separate the classes, with unit variance within a class.
Matrix TrainLda(const Matrix& rows, const Groups& classes, const LdaOptions& options, int num_threads);

// Whitening projects onto the first `dim` principal components, or all for 0, with zero mean and unit variance.
Matrix TrainWhitening(const Matrix& rows, int dim, int num_threads);

// CORAL gives vectors like `source` the mean and the covariance of `target` (Sun et al. 2016).
Matrix TrainCoral(const Matrix& source, const Matrix& target, int num_threads);

}  // namespace timbre
