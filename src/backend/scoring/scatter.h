// The means and covariances that LDA, whitening and PLDA are estimated from, regularised where the data are too few.
#pragma once

#include <string_view>

#include "backend/vectors/algebra.h"
#include "backend/vectors/embeddings.h"

namespace timbre {

struct Moments {
  DenseRow mean;
  Dense covariance;
};

// The covariance is invertible: a singular estimate is regularised, with a warning that names `what`.
Moments RegularizedMomentsOf(const Matrix& rows, std::string_view what, int num_threads);
Moments SampleMomentsOf(const Matrix& rows, std::string_view what, int num_threads);

struct ClassScatter {
  Dense means;  // One row per class.
  DenseRow counts;
  Dense within;  // The sum of (x - mean)(x - mean)', regularised with a warning if need be.
};

// Throws unless the data can separate within-speaker from between-speaker variation.
ClassScatter ScatterOf(const Matrix& rows, const Groups& classes, int num_threads);

// Returns the matrix of x -> linear (x - from) + to, with the offset in its last column as in Kaldi.
Matrix AffineMatrix(const Dense& linear, const DenseRow& from, const DenseRow& to);

}  // namespace timbre
