#include "backend/scoring/scatter.h"

#include <algorithm>

#include "base/log.h"

namespace timbre {

namespace {

// A direction with no variance would get an infinite weight, so the diagonal is raised: more, the fewer the samples.
void Regularize(Dense& scatter, int64_t samples, std::string_view what) {
  const DenseRow values = Eigenvalues(scatter);
  const int64_t dim = values.size();
  const int64_t empty = (values.array() < 1e-7 * values[0]).count();
  if (empty == 0) return;
  const double share = std::max(0.01, static_cast<double>(dim) / static_cast<double>(dim + samples));
  Warn("{} has no variance in {} of {} directions, since {}. Regularised with {:.0f}% of its mean variance", what,
       empty, dim,
       samples < dim ? "the vectors are too few" : "dimensions are constant or dependent, or vectors repeat",
       100 * share);
  scatter.diagonal().array() += share * values.mean();
}

// Counts the rows that duplicate another row of their class.
int64_t CountRepeats(const Matrix& rows, const Groups& classes) {
  int64_t repeats = 0;
  const auto row_of = [&](int64_t row) { return rows.Row(row); };
  for (std::vector<int64_t> members : classes.members) {
    std::ranges::sort(members, std::ranges::lexicographical_compare, row_of);
    repeats += std::ssize(std::ranges::unique(members, std::ranges::equal, row_of));
  }
  return repeats;
}

void CheckClasses(const Matrix& rows, const Groups& classes, int64_t degrees_of_freedom) {
  if (classes.Size() < 2)
    throw InsufficientDataError("there is only one speaker. It takes at least two, with two utterances each");
  if (degrees_of_freedom == 0) {
    throw InsufficientDataError(
        "each of the {} speakers has one utterance, so nothing shows how a speaker varies. It takes speakers with two "
        "or more; --segments can cut long recordings",
        classes.Size());
  }
  const int64_t repeats = CountRepeats(rows, classes);
  if (repeats == degrees_of_freedom)
    throw InsufficientDataError(
        "all vectors of a speaker are the same, so nothing shows how a speaker varies. Use different utterances");
  if (repeats > 0)
    Warn("{} vectors repeat another of their speaker, which makes speakers seem to vary less. Remove them", repeats);
  const int64_t singletons = std::ranges::count_if(classes.members, [](const auto& one) { return one.size() == 1; });
  if (singletons > 0)
    Warn("{} of the {} speakers have one utterance, and show only how speakers differ", singletons, classes.Size());
}

}  // namespace

Moments SampleMomentsOf(const Matrix& rows, std::string_view what, int num_threads) {
  DenseRow mean = DenseRow::Zero(rows.Cols());
  for (int64_t row = 0; row < rows.Rows(); ++row) mean += View(rows).row(row).cast<double>();
  mean /= static_cast<double>(rows.Rows());
  const Dense scatter = SumOfOuterProducts(rows.Rows(), rows.Cols(), num_threads, [&](int64_t first, Dense& block) {
    block = View(rows).middleRows(first, block.rows()).cast<double>().rowwise() - mean;
  });
  if (scatter.trace() <= 1e-20 * mean.squaredNorm()) throw Error("{} needs at least two different vectors", what);
  return {mean, scatter / static_cast<double>(rows.Rows())};
}

Moments RegularizedMomentsOf(const Matrix& rows, std::string_view what, int num_threads) {
  Moments moments = SampleMomentsOf(rows, what, num_threads);
  Regularize(moments.covariance, rows.Rows() - 1, what);
  return moments;
}

ClassScatter ScatterOf(const Matrix& rows, const Groups& classes, int num_threads) {
  ClassScatter scatter{Dense::Zero(classes.Size(), rows.Cols()), DenseRow(classes.Size())};
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t group = 0; group < classes.Size(); ++group) {
    for (const int64_t row : classes.members[group]) {
      scatter.means.row(group) += View(rows).row(row).cast<double>();
      places.emplace_back(row, group);
    }
    scatter.counts[group] = static_cast<double>(classes.members[group].size());
    scatter.means.row(group) /= scatter.counts[group];
  }
  const int64_t degrees_of_freedom = std::ssize(places) - classes.Size();
  CheckClasses(rows, classes, degrees_of_freedom);
  scatter.within = SumOfOuterProducts(std::ssize(places), rows.Cols(), num_threads, [&](int64_t first, Dense& block) {
    for (int64_t i = 0; i < block.rows(); ++i) {
      const auto [row, group] = places[first + i];
      block.row(i) = View(rows).row(row).cast<double>() - scatter.means.row(group);
    }
  });
  Regularize(scatter.within, degrees_of_freedom, "the covariance within speakers");
  return scatter;
}

Matrix AffineMatrix(const Dense& linear, const DenseRow& from, const DenseRow& to) {
  Dense affine(linear.rows(), linear.cols() + 1);
  affine.leftCols(linear.cols()) = linear;
  affine.col(linear.cols()) = to - RowProducts(from, linear);
  return ToMatrix<float>(affine);
}

}  // namespace timbre
