#include "diarize/clustering/vbx.h"

#include <algorithm>
#include <numeric>

namespace timbre {

namespace {

// Turns the log likelihoods in `probabilities` into posteriors, re-estimates the priors, and returns the log evidence.
// A speaker continues into each step with its probability in `loops`, or else the next is drawn from the priors, so
// each step is linear in the number of speakers.
double ForwardBackward(Dense& probabilities, DenseRow& priors, const std::vector<double>& loops) {
  const int64_t steps = probabilities.rows();
  Dense forward(steps, probabilities.cols());
  DenseRow totals(steps);
  DenseRow expected = priors;
  double evidence = 0;
  for (int64_t step = 0; step < steps; ++step) {
    if (step > 0) expected = loops[step] * forward.row(step - 1) + (1 - loops[step]) * priors;
    const double highest = probabilities.row(step).maxCoeff();
    probabilities.row(step) = (probabilities.row(step).array() - highest).max(-200).exp();
    totals[step] = expected.dot(probabilities.row(step));
    forward.row(step) = expected.cwiseProduct(probabilities.row(step)) / totals[step];
    evidence += highest + std::log(totals[step]);
  }
  DenseRow backward = DenseRow::Ones(priors.size());
  DenseRow entries = DenseRow::Zero(priors.size());
  for (int64_t step = steps - 1; step >= 0; --step) {
    const DenseRow onward = backward.cwiseProduct(probabilities.row(step)) / totals[step];
    probabilities.row(step) = forward.row(step).cwiseProduct(backward);
    const double loop = loops[step];
    entries += (1 - loop) * priors.cwiseProduct(onward);
    backward = loop * onward.array() + (1 - loop) * priors.dot(onward);
  }
  priors = (entries / entries.sum()).cwiseMax(1e-60);
  return evidence;
}

}  // namespace

VbxFit RunVbx(const VbxModel& model, const Labels& start, int num_threads) {
  constexpr int kMostRounds = 40;
  constexpr double kStartOdds = 148;  // exp(5), as published.
  const int speakers = std::ranges::max(start) + 1;
  std::vector<int64_t> order(start.size());
  std::iota(order.begin(), order.end(), 0);
  if (!model.tracks.empty()) std::ranges::stable_sort(order, {}, [&](int64_t row) { return model.tracks[row]; });
  std::vector<double> loops(order.size());
  for (size_t i = 1; i < order.size(); ++i)
    loops[i] =
        model.tracks.empty() || model.tracks[order[i]] == model.tracks[order[i - 1]] ? model.loop_probability : 0;
  Dense rows(model.rows.rows(), model.rows.cols());
  for (int64_t row = 0; row < rows.rows(); ++row) rows.row(row) = model.rows.row(order[row]);
  Dense posteriors = Dense::Constant(rows.rows(), speakers, 1 / (kStartOdds + speakers - 1));
  for (int64_t row = 0; row < posteriors.rows(); ++row) posteriors(row, start[order[row]]) *= kStartOdds;
  DenseRow priors = DenseRow::Constant(speakers, 1.0 / speakers);
  const double ratio = model.fa / model.fb;
  const auto psi = model.psi.array();

  VbxFit fit{.bound = -INFINITY};
  for (int round = 0; round < kMostRounds; ++round) {
    Dense means = ColumnProducts(posteriors, rows);
    const DenseRow counts = posteriors.colwise().sum();
    DenseRow offsets(speakers);
    double divergence = 0;
    for (int speaker = 0; speaker < speakers; ++speaker) {
      const Eigen::Array<double, 1, Eigen::Dynamic> variance = 1 / (1 + ratio * counts[speaker] * psi);
      const Eigen::Array<double, 1, Eigen::Dynamic> mean = ratio * variance * psi.sqrt() * means.row(speaker).array();
      offsets[speaker] = ((variance + mean.square()) * psi).sum() / 2;
      divergence += (variance + mean.square() - variance.log() - 1).sum() / 2;
      means.row(speaker) = mean * psi.sqrt();
    }
    posteriors = model.fa * (RowProducts(rows, means, posteriors.rows() > 5000 ? num_threads : 1).rowwise() - offsets);
    const double bound = ForwardBackward(posteriors, priors, loops) - model.fb * divergence;
    if (bound - std::exchange(fit.bound, bound) < 1e-6 * static_cast<double>(posteriors.rows())) break;
  }
  fit.labels.resize(order.size());
  for (int64_t row = 0; row < posteriors.rows(); ++row) posteriors.row(row).maxCoeff(&fit.labels[order[row]]);
  fit.count = Renumber(fit.labels);
  return fit;
}

}  // namespace timbre
