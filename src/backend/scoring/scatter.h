// The sums that transforms and PLDA are estimated from, and what is done where the data are too few for them.
#pragma once

#include <string_view>

#include "backend/vectors/algebra.h"
#include "backend/vectors/embeddings.h"

namespace timbre {

struct Moments {
  DenseRow mean;
  Dense covariance;
};

// The covariance can be inverted: it is regularised, with a warning about `what`, if need be.
Moments MomentsOf(const Matrix& rows, std::string_view what, int num_threads);
// As they are.
Moments PlainMomentsOf(const Matrix& rows, std::string_view what, int num_threads);

struct ClassScatter {
  Dense means;  // A row for each class.
  DenseRow counts;
  Dense within;  // The sum of (x - mean)(x - mean)', regularised with a warning if need be.
};

// Throws unless the classes can tell variation within a speaker from that between speakers.
ClassScatter ScatterOf(const Matrix& rows, const Groups& classes, int num_threads);

// The matrix of x -> linear (x - from) + to, as Kaldi stores it.
Matrix AffineMatrix(const Dense& linear, const DenseRow& from, const DenseRow& to);

}  // namespace timbre
