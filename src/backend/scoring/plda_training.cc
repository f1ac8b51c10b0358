#include "backend/scoring/plda_training.h"

#include <map>

#include "backend/scoring/scatter.h"
#include "base/log.h"

namespace timbre {

namespace {

// A PLDA model in its two-covariance form, in the space of the embeddings.
struct TwoCovariances {
  DenseRow mean;
  Dense within;
  Dense between;

  static TwoCovariances Of(const Plda& plda) {
    const Dense back = WithContext("the PLDA model", [&] { return Inverse(View(plda.transform)); });
    return {View(plda.mean), RowProducts(back, back), RowProducts(back * View(plda.psi).asDiagonal(), back)};
  }

  Plda Diagonal() const {
    const auto [values, vectors] = DiagonalizeJointly(within, between);
    const DenseRow psi = values.cwiseMax(0);
    return {{mean.begin(), mean.end()}, ToMatrix<double>(vectors), {psi.begin(), psi.end()}};
  }
};

// Works in the basis where both covariances are diagonal, so a speaker's posterior needs no matrix inverse, whatever
// its number of utterances. `offsets` are the speakers' means minus the model's mean.
void RunEmIteration(const ClassScatter& scatter, const Dense& offsets, int num_threads, TwoCovariances& model) {
  const auto [psi, transform] = DiagonalizeJointly(model.within, model.between);
  const Dense means = RowProducts(offsets, transform, num_threads);
  const Dense back = RowProducts(model.within, transform);
  // A speaker's mean is a latent speaker vector (part 0) plus a residual (part 1). For each utterance count, a Part
  // holds the factor from the speaker's mean to the part's posterior mean, and the part's posterior variance.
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
    Dense squares = SumOfOuterProducts(means.rows(), means.cols(), num_threads, [&](int64_t first, Dense& block) {
      for (int64_t i = 0; i < block.rows(); ++i)
        block.row(i) = means.row(first + i).cwiseProduct(parts.at(scatter.counts[first + i])[part].factor);
    });
    DenseRow variance = DenseRow::Zero(means.cols());
    for (const double count : scatter.counts) variance += parts.at(count)[part].variance;
    squares.diagonal() += variance;
    return TransformCovariance(back, squares);
  };
  model.between = expected_squares(0) / static_cast<double>(means.rows());
  model.within = (scatter.within + expected_squares(1)) / scatter.counts.sum();
}

// Returns the variance that `wider` has beyond `base`, in the directions where `wider` has more.
Dense ExcessVariance(Dense base, const Dense& wider) {
  base.diagonal().array() += 1e-10 * base.trace() / static_cast<double>(base.rows());
  const auto [ratios, transform] = DiagonalizeJointly(base, wider);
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
  // Kaldi starts from the identity. For vectors of small norm, ten iterations would not move far enough from there.
  const double variance =
      scatter.within.trace() / scatter.counts.sum() / static_cast<double>(dim) + offsets.array().square().mean();
  const Dense start = Dense::Identity(dim, dim) * (variance < 0.1 ? variance : 1);
  TwoCovariances model{mean, start, start};
  for (int round = 0; round < options.num_em_iters; ++round) RunEmIteration(scatter, offsets, num_threads, model);

  Plda plda = model.Diagonal();
  if (speakers.Size() <= dim) {
    constexpr double kShare = 0.1;
    Warn("{} speakers differ in only {} of {} directions. Regularised with {:.0f}% of the mean variance between them",
         speakers.Size(), speakers.Size() - 1, dim, 100 * kShare);
    const double mean_psi = View(plda.psi).mean();
    for (double& value : plda.psi) value = std::lerp(value, mean_psi, kShare);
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
  RequireSameDimension("the PLDA model", plda.Dim(), "the table", rows.Cols());
  TwoCovariances model = TwoCovariances::Of(plda);
  const Dense total = model.within + model.between;
  const auto scale = [](double given, double usual) { return given < 0 ? usual : given; };
  if (options.method == AdaptationMethod::kExcess) {
    const Moments domain = SampleMomentsOf(rows, "adaptation", num_threads);
    if (rows.Rows() <= rows.Cols()) Warn("{} vectors show only a part of {} dimensions", rows.Rows(), rows.Cols());
    const Dense shift = domain.mean - model.mean;
    const Dense excess =
        ExcessVariance(total, domain.covariance + options.mean_diff_scale * ColumnProducts(shift, shift));
    return TwoCovariances{domain.mean, model.within + scale(options.within_scale, 0.3) * excess,
                          model.between + scale(options.between_scale, 0.7) * excess}
        .Diagonal();
  }
  // Lee, Wang and Koshinaka 2019: CORAL+ takes only the variance that the aligned covariances add.
  const Moments domain = RegularizedMomentsOf(rows, "the domain's covariance", num_threads);
  const Dense alignment = RowProducts(MatrixPower(domain.covariance, 0.5), MatrixPower(total, -0.5));
  const auto adapted = [&](const Dense& covariance, double given) -> Dense {
    const Dense aligned = TransformCovariance(alignment, covariance);
    if (options.method == AdaptationMethod::kCoral) return covariance + scale(given, 1) * (aligned - covariance);
    return covariance + scale(given, 0.8) * ExcessVariance(covariance, aligned);
  };
  return TwoCovariances{domain.mean, adapted(model.within, options.within_scale),
                        adapted(model.between, options.between_scale)}
      .Diagonal();
}

Plda InterpolatePlda(const Plda& first, const Plda& second, double weight) {
  RequireSameDimension("the first model", first.Dim(), "the second model", second.Dim());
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
