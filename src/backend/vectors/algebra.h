// Double-precision linear algebra on Eigen's types. The decompositions are slow to compile, so they share one file.
// Only source files include this header.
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
BasicMatrix<Real> ToMatrix(const Dense& matrix) {
  return {matrix.rows(), matrix.cols(), {matrix.data(), matrix.data() + matrix.size()}};
}

// Returns a b', the dot product of each row of `a` with each row of `b`.
Dense RowProducts(const Dense& a, const Dense& b, int num_threads = 1);
// Returns a' b.
Dense ColumnProducts(const Dense& a, const Dense& b);
// Returns the sum of x' x over `count` row vectors x. `fill(first, block)` supplies the rows a block at a time.
Dense SumOfOuterProducts(int64_t count, int64_t dim, int num_threads, const std::function<void(int64_t, Dense&)>& fill);
// Returns a s a', which is the symmetric covariance `s` after the linear transform `a`.
Dense TransformCovariance(const Dense& a, const Dense& s);

struct Eigensystem {
  DenseRow values;  // Largest first.
  Dense vectors;    // One eigenvector per row.
};

// These four functions take symmetric matrices.
Eigensystem EigenDecompose(const Dense& matrix);
DenseRow Eigenvalues(const Dense& matrix);
Dense MatrixPower(const Dense& matrix, double exponent);
// Solves the generalised eigenproblem: the eigenvectors transform `unit` to the identity, and `other` to a diagonal.
Eigensystem DiagonalizeJointly(const Dense& unit, const Dense& other);

// Throws if the matrix is singular.
Dense Inverse(const Dense& matrix);

}  // namespace timbre
