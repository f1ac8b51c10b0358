#include "backend/vectors/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "backend/vectors/products.h"
#include "base/error.h"
#include "base/ordered_pool.h"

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

Dense ColumnProducts(const Dense& a, const Dense& b) {
  constexpr int64_t kBlock = 512;
  Dense sum = Dense::Zero(a.cols(), b.cols());
  for (int64_t first = 0; first < a.rows(); first += kBlock) {
    const int64_t count = std::min(kBlock, a.rows() - first);
    const auto packed = PackedRows<double>::OfColumns(b.data() + first * b.cols(), count, b.cols());
    const Dense columns = a.middleRows(first, count).transpose();
    packed.AddProducts(columns.data(), columns.rows(), sum.data());
  }
  return sum;
}

Dense SumOfOuterProducts(int64_t count, int64_t dim, int num_threads,
                         const std::function<void(int64_t, Dense&)>& fill) {
  constexpr int64_t kBlock = 128;
  constexpr int64_t kRowsPerTask = 8 * kBlock;
  Dense sum = Dense::Zero(dim, dim);
  OrderedPool pool(PoolThreads(num_threads));
  for (int64_t begin = 0; begin < count; begin += kRowsPerTask) {
    pool.Submit([&, begin] {
      Dense part = Dense::Zero(dim, dim);
      Dense block;
      for (int64_t first = begin; first < std::min(begin + kRowsPerTask, count); first += kBlock) {
        block.resize(std::min(kBlock, count - first), dim);
        fill(first, block);
        PackedRows<double>::OfColumns(block.data(), block.rows(), dim).AddOwnProducts(part.data());
      }
      return [&sum, part = std::move(part)] { sum += part; };
    });
  }
  pool.DeliverAll();
  return sum.selfadjointView<Eigen::Lower>();
}

Dense TransformCovariance(const Dense& a, const Dense& s) { return RowProducts(RowProducts(a, s), a); }

Eigensystem EigenDecompose(const Dense& matrix) {
  const Solver solver = Solved(matrix, Eigen::ComputeEigenvectors);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse().transpose()};
}

DenseRow Eigenvalues(const Dense& matrix) { return Solved(matrix, Eigen::EigenvaluesOnly).eigenvalues().reverse(); }

Dense MatrixPower(const Dense& matrix, double exponent) {
  const auto [values, vectors] = EigenDecompose(matrix);
  const DenseRow powers = values.array().max(1e-14 * values[0]).pow(exponent);
  return ColumnProducts(powers.asDiagonal() * vectors, vectors);
}

Eigensystem DiagonalizeJointly(const Dense& unit, const Dense& other) {
  const Eigen::LLT<Eigen::MatrixXd> factors(unit);
  if (factors.info() != Eigen::Success) throw Error("a covariance is singular. Use more vectors, or fewer dimensions");
  const Dense whitening = factors.matrixL().solve(Eigen::MatrixXd::Identity(unit.rows(), unit.cols()).eval());
  const auto [values, vectors] = EigenDecompose(TransformCovariance(whitening, other));
  return {values, RowProducts(vectors, whitening.transpose())};
}

Dense Inverse(const Dense& matrix) {
  // Scaling the rows to unit length keeps the condition number of their Gram matrix low.
  const DenseRow scales = matrix.rowwise().norm().cwiseInverse();
  const Dense unit_rows = scales.asDiagonal() * matrix;
  const Dense gram = RowProducts(unit_rows, unit_rows);
  if (!scales.allFinite() || Eigenvalues(gram).minCoeff() < 1e-13) throw Error("its transform is singular");
  return ColumnProducts(unit_rows, MatrixPower(gram, -1)) * scales.asDiagonal();
}

}  // namespace timbre
