// Eigen's types in double precision, and the decompositions, which are slow to compile and so stand in one file.
// Only source files include this.
#pragma once

#include <Eigen/Core>
#include <functional>

#include "table/matrix.h"

namespace timbre {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using DenseRow = Eigen::RowVectorXd;

template <class Real>
auto View(const BasicMatrix<Real>& matrix) {
  using Plain = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const Plain>(matrix.Values().data(), matrix.Rows(), matrix.Cols());
}

template <class Real>
auto View(const std::vector<Real>& values) {
  return Eigen::Map<const Eigen::RowVectorX<Real>>(values.data(), std::ssize(values));
}

template <class Real>
BasicMatrix<Real> Stored(const Dense& matrix) {
  return {matrix.rows(), matrix.cols(), {matrix.data(), matrix.data() + matrix.size()}};
}

// a b', which holds the dot product of each row of `a` with each of `b`.
Dense RowProducts(const Dense& a, const Dense& b, int num_threads = 1);
// a' b.
Dense ColumnProducts(const Dense& a, const Dense& b);
// The sum of x' x over `count` rows x, of which `fill(first, block)` gives some at a time.
Dense SumOfSquares(int64_t count, int64_t dim, int num_threads, const std::function<void(int64_t, Dense&)>& fill);
// a s a', for a symmetric s: what a covariance becomes under the transform `a`.
Dense Sandwich(const Dense& a, const Dense& s);

struct Spectrum {
  DenseRow values;  // Largest first.
  Dense vectors;    // A row each.
};

// These take symmetric matrices.
Spectrum Decompose(const Dense& matrix);
DenseRow Eigenvalues(const Dense& matrix);
Dense MatrixPower(const Dense& matrix, double exponent);
// Its vectors are a transform that makes `unit` the identity, and `other` diagonal.
Spectrum DecomposeTogether(const Dense& unit, const Dense& other);

// Throws if it is singular.
Dense Inverse(const Dense& matrix);

}  // namespace timbre
