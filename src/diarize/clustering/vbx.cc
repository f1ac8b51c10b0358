#include "diarize/clustering/vbx.h"

#include <algorithm>

namespace timbre {

namespace {

// The forward and backward passes. A speaker goes on with the probability `loop`, and otherwise any is drawn from the
// priors, so a step costs no more than the speakers. Turns log likelihoods into posteriors, estimates the priors again,
// and gives the log evidence.
double Infer(Dense& chances, DenseRow& priors, double loop) {
  const int64_t steps = chances.rows();
  Dense forward(steps, chances.cols());
  DenseRow totals(steps);
  DenseRow expected = priors;
  double evidence = 0;
  for (int64_t step = 0; step < steps; ++step) {
    const double highest = chances.row(step).maxCoeff();
    chances.row(step) = (chances.row(step).array() - highest).max(-200).exp();
    totals[step] = expected.dot(chances.row(step));
    forward.row(step) = expected.cwiseProduct(chances.row(step)) / totals[step];
    expected = loop * forward.row(step) + (1 - loop) * priors;
    evidence += highest + std::log(totals[step]);
  }
  DenseRow backward = DenseRow::Ones(priors.size());
  DenseRow entries = DenseRow::Zero(priors.size());
  for (int64_t step = steps - 1; step >= 0; --step) {
    const DenseRow onward = backward.cwiseProduct(chances.row(step)) / totals[step];
    chances.row(step) = forward.row(step).cwiseProduct(backward);
    entries += (step == 0 ? 1 : 1 - loop) * priors.cwiseProduct(onward);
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
  Dense shares = Dense::Constant(model.rows.rows(), speakers, 1 / (kStartOdds + speakers - 1));
  for (int64_t row = 0; row < shares.rows(); ++row) shares(row, start[row]) *= kStartOdds;
  DenseRow priors = DenseRow::Constant(speakers, 1.0 / speakers);
  const double trust = model.fa / model.fb;
  const auto psi = model.psi.array();

  VbxFit fit{.bound = -INFINITY};
  for (int round = 0; round < kMostRounds; ++round) {
    Dense voices = ColumnProducts(shares, model.rows);
    const DenseRow counts = shares.colwise().sum();
    DenseRow offsets(speakers);
    double divergence = 0;
    for (int speaker = 0; speaker < speakers; ++speaker) {
      const Eigen::Array<double, 1, Eigen::Dynamic> variance = 1 / (1 + trust * counts[speaker] * psi);
      const Eigen::Array<double, 1, Eigen::Dynamic> mean = trust * variance * psi.sqrt() * voices.row(speaker).array();
      offsets[speaker] = ((variance + mean.square()) * psi).sum() / 2;
      divergence += (variance + mean.square() - variance.log() - 1).sum() / 2;
      voices.row(speaker) = mean * psi.sqrt();
    }
    shares = model.fa * (RowProducts(model.rows, voices, shares.rows() > 5000 ? num_threads : 1).rowwise() - offsets);
    const double bound = Infer(shares, priors, model.loop_probability) - model.fb * divergence;
    if (bound - std::exchange(fit.bound, bound) < 1e-6 * static_cast<double>(shares.rows())) break;
  }
  for (const auto row : shares.rowwise()) row.maxCoeff(&fit.labels.emplace_back());
  fit.count = Renumber(fit.labels);
  return fit;
}

}  // namespace timbre
