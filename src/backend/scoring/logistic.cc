#include "backend/scoring/logistic.h"

#include <algorithm>
#include <deque>
#include <functional>

#include "backend/evaluation/metrics.h"
#include "backend/vectors/algebra.h"
#include "base/log.h"

namespace timbre {

namespace {

// Returns the loss at `weights`, and sets `gradient`.
using Objective = std::function<double(const DenseRow& weights, DenseRow& gradient)>;

struct LbfgsMove {
  DenseRow step;
  DenseRow grad_diff;  // The change in the gradient over the step.
};

// The two-loop recursion of L-BFGS (Nocedal 1980).
DenseRow Direction(const std::deque<LbfgsMove>& moves, DenseRow gradient) {
  std::vector<double> alphas(moves.size());
  for (int64_t i = std::ssize(moves) - 1; i >= 0; --i) {
    alphas[i] = moves[i].step.dot(gradient) / moves[i].step.dot(moves[i].grad_diff);
    gradient -= alphas[i] * moves[i].grad_diff;
  }
  if (!moves.empty()) gradient *= moves.back().step.dot(moves.back().grad_diff) / moves.back().grad_diff.squaredNorm();
  for (size_t i = 0; i < moves.size(); ++i)
    gradient += (alphas[i] - moves[i].grad_diff.dot(gradient) / moves[i].step.dot(moves[i].grad_diff)) * moves[i].step;
  return -gradient;
}

// L-BFGS with a backtracking line search. The objective must be convex.
DenseRow Minimize(const Objective& objective, int64_t size, double tolerance) {
  constexpr int kMostSteps = 1000;
  constexpr size_t kMemory = 20;
  DenseRow weights = DenseRow::Zero(size);
  DenseRow gradient;
  double loss = objective(weights, gradient);
  std::deque<LbfgsMove> moves;
  for (int steps = 0; gradient.norm() > tolerance; ++steps) {
    if (steps == kMostSteps) {
      Warn("the regression has not settled after {} steps", kMostSteps);
      break;
    }
    LbfgsMove move{Direction(moves, gradient)};
    double next = 0;
    for (int halvings = 0;
         !((next = objective(weights + move.step, move.grad_diff)) <= loss + 1e-4 * gradient.dot(move.step));) {
      if (++halvings == 30) return weights;  // Any further gain is below the rounding error.
      move.step /= 2;
    }
    if (next >= loss) break;
    loss = next;
    weights += move.step;
    move.grad_diff -= gradient;
    gradient += move.grad_diff;
    if (move.step.dot(move.grad_diff) > 0) moves.push_back(std::move(move));
    if (moves.size() > kMemory) moves.pop_front();
  }
  return weights;
}

}  // namespace

std::vector<double> FitLikelihoodRatio(BasicMatrix<double> features, const std::vector<bool>& is_target,
                                       double p_target) {
  const int64_t count = features.Rows();
  const int64_t dim = features.Cols();
  Eigen::Map<Dense> rows(features.Values().data(), count, dim);
  const DenseRow mean = rows.colwise().mean();
  rows.rowwise() -= mean;
  DenseRow scale = rows.colwise().norm() / std::sqrt(static_cast<double>(count));
  for (int64_t i = 0; i < dim; ++i) scale[i] = scale[i] > 1e-9 * std::abs(mean[i]) ? 1 / scale[i] : 0;
  rows.array().rowwise() *= scale.array();

  const auto targets = static_cast<double>(std::ranges::count(is_target, true));
  const double prior_log_odds = std::log(p_target / (1 - p_target));
  double l2 = 1e-10;
  double lowest_target = 0;
  double highest_nontarget = 0;
  const Objective objective = [&](const DenseRow& weights, DenseRow& gradient) {
    gradient = l2 * weights;
    double loss = l2 / 2 * weights.squaredNorm();
    lowest_target = INFINITY;
    highest_nontarget = -INFINITY;
    for (int64_t row = 0; row < count; ++row) {
      const double log_odds = rows.row(row).dot(weights.head(dim)) + weights[dim] + prior_log_odds;
      const double sign = is_target[row] ? -1 : 1;
      const double share = is_target[row] ? p_target / targets : (1 - p_target) / (count - targets);
      const double slope = share * sign / (1 + std::exp(-sign * log_odds));
      loss += share * Softplus(sign * log_odds);
      gradient.head(dim) += slope * rows.row(row);
      gradient[dim] += slope;
      is_target[row] ? lowest_target = std::min(lowest_target, log_odds)
                     : highest_nontarget = std::max(highest_nontarget, log_odds);
    }
    return loss;
  };
  const double smaller_prior = std::min(p_target, 1 - p_target);
  DenseRow weights = Minimize(objective, dim + 1, 1e-7 * smaller_prior);
  if (lowest_target >= highest_nontarget) {
    Warn(
        "no non-target scores above a target, so these trials cannot show how sure a score is. Regularised; use harder "
        "ones");
    l2 = 0.1 * smaller_prior / std::min(targets, count - targets);
    weights = Minimize(objective, dim + 1, 1e-7 * smaller_prior);
  }
  weights.head(dim).array() *= scale.array();
  weights[dim] -= weights.head(dim).dot(mean);
  return {weights.begin(), weights.end()};
}

BasicMatrix<double> FitSoftmax(const Matrix& features, const std::vector<int>& classes, double l2, int num_threads) {
  const int64_t num_classes = std::ranges::max(classes) + 1;
  const int64_t width = features.Cols() + 1;
  std::vector<double> counts(num_classes);
  for (const int label : classes) ++counts[label];
  const Objective objective = [&](const DenseRow& flat, DenseRow& flat_gradient) {
    constexpr int64_t kBlock = 4096;
    const Dense weights = Eigen::Map<const Dense>(flat.data(), num_classes, width);
    Dense gradient = l2 * weights;
    gradient.col(width - 1).setZero();
    double loss = l2 / 2 * weights.leftCols(width - 1).squaredNorm();
    for (int64_t first = 0; first < features.Rows(); first += kBlock) {
      Dense block = Dense::Ones(std::min(kBlock, features.Rows() - first), width);
      block.leftCols(width - 1) = View(features).middleRows(first, block.rows()).cast<double>();
      Dense slopes = RowProducts(block, weights, num_threads);
      for (int64_t row = 0; row < block.rows(); ++row) {
        const int label = classes[first + row];
        const double share = 1 / (counts[label] * static_cast<double>(num_classes));
        auto logits = slopes.row(row).array();
        logits -= logits.maxCoeff();
        const double log_total = std::log(logits.exp().sum());
        loss += share * (log_total - logits[label]);
        logits = share * (logits - log_total).exp();
        logits[label] -= share;
      }
      gradient += ColumnProducts(slopes, block);
    }
    flat_gradient = Eigen::Map<const DenseRow>(gradient.data(), gradient.size());
    return loss;
  };
  const DenseRow weights = Minimize(objective, num_classes * width, 1e-6);
  return {num_classes, width, {weights.begin(), weights.end()}};
}

}  // namespace timbre
