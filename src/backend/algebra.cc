#include "backend/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "backend/products.h"
#include "base/error.h"

namespace timbre {

namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Solver Solved(const Eigen::MatrixXd& matrix, int wanted) {
  Solver solver(matrix, wanted);
  if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite())
    throw Error("a covariance has no eigenvalues. Check the scale of the vectors");
  return solver;
}

}  // namespace

Dense RowProducts(const Dense& a, const Dense& b, int num_threads) {
  const PackedRows<double> packed(b.data(), b.rows(), b.cols());
  Dense products = Dense::Zero(a.rows(), b.rows());
  ForEachBlock(a.rows(), 48, num_threads, [&](int64_t first, int64_t count) {
    packed.AddProducts(a.data() + first * a.cols(), count, products.data() + first * b.rows());
  });
  return products;
}

Dense ColumnProducts(const Dense& a, const Dense& b, int num_threads) {
  constexpr int64_t kBlock = 512;
  Dense sum = Dense::Zero(a.cols(), b.cols());
  for (int64_t first = 0; first < a.rows(); first += kBlock) {
    const int64_t count = std::min(kBlock, a.rows() - first);
    sum += RowProducts(a.middleRows(first, count).transpose(), b.middleRows(first, count).transpose(), num_threads);
  }
  return sum;
}

Dense Sandwich(const Dense& a, const Dense& s) { return RowProducts(RowProducts(a, s), a); }

Spectrum Decompose(const Dense& matrix) {
  const Solver solver = Solved(matrix, Eigen::ComputeEigenvectors);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse().transpose()};
}

DenseRow Eigenvalues(const Dense& matrix) { return Solved(matrix, Eigen::EigenvaluesOnly).eigenvalues().reverse(); }

Dense MatrixPower(const Dense& matrix, double exponent) {
  const auto [values, vectors] = Decompose(matrix);
  const DenseRow powers = values.array().max(1e-14 * values[0]).pow(exponent);
  return ColumnProducts(powers.asDiagonal() * vectors, vectors);
}

Spectrum DecomposeTogether(const Dense& unit, const Dense& other) {
  const Eigen::LLT<Eigen::MatrixXd> factors(unit);
  if (factors.info() != Eigen::Success) throw Error("a covariance is singular. Use more vectors, or fewer dimensions");
  const Dense whitening = factors.matrixL().solve(Eigen::MatrixXd::Identity(unit.rows(), unit.cols()).eval());
  const auto [values, vectors] = Decompose(Sandwich(whitening, other));
  return {values, RowProducts(vectors, whitening.transpose())};
}

Dense Inverse(const Dense& matrix) {
  // With the rows at one length, their Gram matrix is no worse conditioned than it must be.
  const DenseRow scales = matrix.rowwise().norm().cwiseInverse();
  const Dense even = scales.asDiagonal() * matrix;
  const Dense gram = RowProducts(even, even);
  if (!scales.allFinite() || Eigenvalues(gram).minCoeff() < 1e-13) throw Error("its transform is singular");
  return ColumnProducts(even, MatrixPower(gram, -1)) * scales.asDiagonal();
}

}  // namespace timbre
