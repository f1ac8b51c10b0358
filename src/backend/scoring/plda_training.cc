#include "backend/scoring/plda_training.h"

#include <map>

#include "backend/scoring/scatter.h"
#include "base/log.h"

namespace timbre {

namespace {

// The same model as Plda, in the space of the embeddings.
struct TwoCovariances {
  DenseRow mean;
  Dense within;
  Dense between;

  static TwoCovariances Of(const Plda& plda) {
    const Dense back = WithContext("the PLDA model", [&] { return Inverse(View(plda.transform)); });
    return {View(plda.mean), RowProducts(back, back), RowProducts(back * View(plda.psi).asDiagonal(), back)};
  }

  Plda Diagonal() const {
    const auto [values, vectors] = DecomposeTogether(within, between);
    const DenseRow psi = values.cwiseMax(0);
    return {{mean.begin(), mean.end()}, Stored<double>(vectors), {psi.begin(), psi.end()}};
  }
};

// One round of expectation and maximisation. Where both covariances are diagonal, a speaker's posterior needs no
// inverse, however many utterances it has. `offsets` are the speakers' means without the model's.
void Reestimate(const ClassScatter& scatter, const Dense& offsets, int num_threads, TwoCovariances& model) {
  const auto [psi, transform] = DecomposeTogether(model.within, model.between);
  const Dense means = RowProducts(offsets, transform, num_threads);
  const Dense back = RowProducts(model.within, transform);
  // A speaker's mean is its voice and a rest. For each count, and each of the two: the factor from the mean to what is
  // expected of it, and its variance.
  struct Part {
    DenseRow factor;
    DenseRow variance;
  };
  std::map<double, std::array<Part, 2>> parts;
  for (const double count : scatter.counts) {
    if (parts.contains(count)) continue;
    const DenseRow variance = psi.array() / (1 + count * psi.array());
    parts[count] = {Part{count * variance, variance},
                    Part{std::sqrt(count) * (1 - count * variance.array()), count * variance}};
  }
  const auto expected_squares = [&](size_t part) {
    Dense squares = SumOfSquares(means.rows(), means.cols(), num_threads, [&](int64_t first, Dense& block) {
      for (int64_t i = 0; i < block.rows(); ++i)
        block.row(i) = means.row(first + i).cwiseProduct(parts.at(scatter.counts[first + i])[part].factor);
    });
    DenseRow variance = DenseRow::Zero(means.cols());
    for (const double count : scatter.counts) variance += parts.at(count)[part].variance;
    squares.diagonal() += variance;
    return Sandwich(back, squares);
  };
  model.between = expected_squares(0) / static_cast<double>(means.rows());
  model.within = (scatter.within + expected_squares(1)) / scatter.counts.sum();
}

// The variance that `wider` has beyond `base`, in the directions where it has more.
Dense Excess(Dense base, const Dense& wider) {
  base.diagonal().array() += 1e-10 * base.trace() / static_cast<double>(base.rows());
  const auto [ratios, transform] = DecomposeTogether(base, wider);
  const Dense back = RowProducts(base, transform);
  const DenseRow excess = (ratios.array() - 1).max(0);
  return RowProducts(back * excess.asDiagonal(), back);
}

}  // namespace

void PldaTrainingOptions::Register(Options& options) {
  options.Add("num-em-iters", &num_em_iters, "Rounds of expectation and maximisation", {1, 10'000});
}

Plda TrainPlda(const Matrix& rows, const Groups& speakers, const PldaTrainingOptions& options, int num_threads) {
  const int64_t dim = rows.Cols();
  const ClassScatter scatter = ScatterOf(rows, speakers, num_threads);
  const DenseRow mean = scatter.means.colwise().mean();
  const Dense offsets = scatter.means.rowwise() - mean;
  // Kaldi starts from the identity. For short vectors, ten rounds would not get far enough from that.
  const double variance =
      scatter.within.trace() / scatter.counts.sum() / static_cast<double>(dim) + offsets.array().square().mean();
  const Dense start = Dense::Identity(dim, dim) * (variance < 0.1 ? variance : 1);
  TwoCovariances model{mean, start, start};
  for (int round = 0; round < options.num_em_iters; ++round) Reestimate(scatter, offsets, num_threads, model);

  Plda plda = model.Diagonal();
  if (speakers.Size() <= dim) {
    constexpr double kShare = 0.1;
    Warn("{} speakers differ in only {} of {} directions. Regularised with {:.0f}% of the mean variance between them",
         speakers.Size(), speakers.Size() - 1, dim, 100 * kShare);
    const double even = View(plda.psi).mean();
    for (double& value : plda.psi) value = std::lerp(value, even, kShare);
  }
  Log("PLDA in {} dimensions, from {} vectors of {} speakers", dim, scatter.counts.sum(), speakers.Size());
  return plda;
}

void PldaAdaptationOptions::Register(Options& options) {
  options.AddChoice("method", &method, {"excess", "coral", "coral+"}, "Kaldi's sharing of excess variance, or another");
  options.Add("within-covar-scale", &within_scale,
              "Share of the change within speakers; -1 for the method's own: 0.3, 1 or 0.8", {-1, 1});
  options.Add("between-covar-scale", &between_scale, "The same between speakers: 0.7, 1 or 0.8", {-1, 1});
  options.Add("mean-diff-scale", &mean_diff_scale, "For excess: how much the shift of the mean counts as variance",
              {0});
}

Plda AdaptPlda(const Plda& plda, const Matrix& rows, const PldaAdaptationOptions& options, int num_threads) {
  SameDimension dimension;
  dimension.Check("the PLDA model", plda.Dim());
  dimension.Check("the table", rows.Cols());
  TwoCovariances model = TwoCovariances::Of(plda);
  const Dense total = model.within + model.between;
  const auto scale = [](double given, double usual) { return given < 0 ? usual : given; };
  if (options.method == AdaptationMethod::kExcess) {
    const Moments domain = PlainMomentsOf(rows, "adaptation", num_threads);
    if (rows.Rows() <= rows.Cols()) Warn("{} vectors show only a part of {} dimensions", rows.Rows(), rows.Cols());
    const Dense shift = domain.mean - model.mean;
    const Dense excess = Excess(total, domain.covariance + options.mean_diff_scale * ColumnProducts(shift, shift));
    return TwoCovariances{domain.mean, model.within + scale(options.within_scale, 0.3) * excess,
                          model.between + scale(options.between_scale, 0.7) * excess}
        .Diagonal();
  }
  // Lee, Wang and Koshinaka 2019: CORAL+ takes only the variance that the aligned covariances add.
  const Moments domain = MomentsOf(rows, "the domain's covariance", num_threads);
  const Dense alignment = RowProducts(MatrixPower(domain.covariance, 0.5), MatrixPower(total, -0.5));
  const auto adapted = [&](const Dense& covariance, double given) -> Dense {
    const Dense aligned = Sandwich(alignment, covariance);
    if (options.method == AdaptationMethod::kCoral) return covariance + scale(given, 1) * (aligned - covariance);
    return covariance + scale(given, 0.8) * Excess(covariance, aligned);
  };
  return TwoCovariances{domain.mean, adapted(model.within, options.within_scale),
                        adapted(model.between, options.between_scale)}
      .Diagonal();
}

Plda InterpolatePlda(const Plda& first, const Plda& second, double weight) {
  SameDimension dimension;
  dimension.Check("the first model", first.Dim());
  dimension.Check("the second model", second.Dim());
  const TwoCovariances a = TwoCovariances::Of(first);
  const TwoCovariances b = TwoCovariances::Of(second);
  return TwoCovariances{a.mean + weight * (b.mean - a.mean), a.within + weight * (b.within - a.within),
                        a.between + weight * (b.between - a.between)}
      .Diagonal();
}

Plda SmoothPlda(Plda plda, double factor) {
  for (int64_t i = 0; i < plda.Dim(); ++i) {
    const double within = 1 + factor * plda.psi[i];
    plda.psi[i] /= within;
    for (double& value : plda.transform.Row(i)) value /= std::sqrt(within);
  }
  return plda;
}

}  // namespace timbre
