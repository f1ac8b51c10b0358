#include "backend/scoring/transforms.h"

#include "backend/scoring/scatter.h"
#include "base/log.h"

namespace timbre {

namespace {

void RequireDimAtMost(int64_t wanted, int64_t dim) {
  if (wanted > dim) throw Error("{} dimensions are asked for, but the vectors have only {}. Lower --dim", wanted, dim);
}

}  // namespace

void LdaOptions::Register(Options& options) {
  options.Add("dim", &dim, "Dimensions to keep; 0 for 100, or as many as the vectors and speakers allow", {0});
  options.Add("total-covariance-factor", &total_covariance_factor,
              "What becomes the identity: from 0, the covariance within speakers, to 1, the total one", {0, 1});
}

Matrix TrainLda(const Matrix& rows, const Groups& classes, const LdaOptions& options, int num_threads) {
  RequireDimAtMost(options.dim, rows.Cols());
  const ClassScatter scatter = ScatterOf(rows, classes, num_threads);
  const int64_t dim = options.dim > 0 ? options.dim : std::min({int64_t{100}, rows.Cols(), classes.Size() - 1});
  if (dim >= classes.Size()) {
    Warn("{} speakers differ in only {} directions. The other {} are merely whitened", classes.Size(),
         classes.Size() - 1, dim + 1 - classes.Size());
  } else if (options.dim == 0) {
    Log("keeping {} of {} dimensions, for {} speakers", dim, rows.Cols(), classes.Size());
  }
  const double total = scatter.counts.sum();
  const DenseRow mean = (scatter.counts.asDiagonal() * scatter.means).colwise().sum() / total;
  const Dense offsets = scatter.means.rowwise() - mean;
  const Dense between = ColumnProducts(scatter.counts.asDiagonal() * offsets, offsets) / total;
  const Dense unit = scatter.within / total + options.total_covariance_factor * between;
  return AffineMatrix(DiagonalizeJointly(unit, between).vectors.topRows(dim), mean, DenseRow::Zero(dim));
}

Matrix TrainWhitening(const Matrix& rows, int dim, int num_threads) {
  RequireDimAtMost(dim, rows.Cols());
  const auto [mean, covariance] = RegularizedMomentsOf(rows, "the covariance", num_threads);
  const auto [values, vectors] = EigenDecompose(covariance);
  const Dense whitening = values.cwiseSqrt().cwiseInverse().asDiagonal() * vectors;
  const int64_t kept = dim > 0 ? dim : rows.Cols();
  return AffineMatrix(whitening.topRows(kept), mean, DenseRow::Zero(kept));
}

Matrix TrainCoral(const Matrix& source, const Matrix& target, int num_threads) {
  RequireSameDimension("the source", source.Cols(), "the target", target.Cols());
  const Moments from = RegularizedMomentsOf(source, "the source's covariance", num_threads);
  const Moments to = RegularizedMomentsOf(target, "the target's covariance", num_threads);
  return AffineMatrix(RowProducts(MatrixPower(to.covariance, 0.5), MatrixPower(from.covariance, -0.5)), from.mean,
                      to.mean);
}

}  // namespace timbre
