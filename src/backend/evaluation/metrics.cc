#include "backend/evaluation/metrics.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

namespace timbre {

namespace {

struct Tally {
  double targets = 0;
  double nontargets = 0;

  void Add(const LabelledScore& trial) { (trial.is_target ? targets : nontargets) += trial.weight; }
};

Tally TallyOf(std::span<const LabelledScore> scores) {
  Tally tally;
  for (const LabelledScore& trial : scores) tally.Add(trial);
  return tally;
}

// The optimal monotonic calibration, by the pool-adjacent-violators (PAV) algorithm. Its Cllr is minCllr.
class PavCalibration {
 public:
  // Adds the trials that share one score. Calls must come in order of rising score.
  void Add(Tally tied) {
    for (; !pools_.empty() && pools_.back().targets * tied.nontargets >= tied.targets * pools_.back().nontargets;
         pools_.pop_back()) {
      tied.targets += pools_.back().targets;
      tied.nontargets += pools_.back().nontargets;
    }
    pools_.push_back(tied);
  }

  double Cllr(const Tally& total) const {
    double bits = 0;
    for (const Tally& pool : pools_) {
      const double a = pool.targets / total.targets;
      const double b = pool.nontargets / total.nontargets;
      if (a > 0 && b > 0) bits += a * std::log2(1 + b / a) + b * std::log2(1 + a / b);
    }
    return bits / 2;
  }

 private:
  std::vector<Tally> pools_;
};

}  // namespace

void DetectionCosts::Register(Options& options) {
  options.Add("p-target", &p_target, "Prior of a target trial, for the detection costs", {1e-9, 1 - 1e-9});
  options.Add("c-miss", &c_miss, "Cost of a miss", {1e-9});
  options.Add("c-fa", &c_fa, "Cost of a false accept", {1e-9});
}

void RequireTargetsAndNontargets(int64_t targets, int64_t nontargets) {
  if (targets == 0 || nontargets == 0)
    throw Error("it takes both kinds of trial, but there are {} targets and {} non-targets", targets, nontargets);
}

void SortScores(std::vector<LabelledScore>& scores) {
  if (!std::ranges::all_of(scores, [](const LabelledScore& trial) { return std::isfinite(trial.score); }))
    throw Error("a score is NaN or infinite");
  std::ranges::sort(scores, {}, &LabelledScore::score);
}

Metrics ComputeMetrics(std::vector<LabelledScore> scores, const DetectionCosts& costs) {
  SortScores(scores);
  return MetricsOfSorted(scores, costs);
}

Metrics MetricsOfSorted(std::span<const LabelledScore> scores, const DetectionCosts& costs) {
  const Tally total = TallyOf(scores);
  Metrics metrics{.num_targets = std::llround(total.targets), .num_nontargets = std::llround(total.nontargets)};
  RequireTargetsAndNontargets(metrics.num_targets, metrics.num_nontargets);
  const double miss_weight = costs.c_miss * costs.p_target;
  const double accept_weight = costs.c_fa * (1 - costs.p_target);
  const auto cost = [&](double miss_rate, double accept_rate) {
    return (miss_weight * miss_rate + accept_weight * accept_rate) / std::min(miss_weight, accept_weight);
  };
  // The threshold starts below all scores, and passes one distinct score at a time.
  Tally rejected;
  Tally tied;
  PavCalibration fit;
  double last_miss_rate = 0;
  double last_gap = 1;
  metrics.min_dcf = cost(0, 1);
  for (size_t i = 0; i < scores.size(); ++i) {
    const LabelledScore& trial = scores[i];
    rejected.Add(trial);
    tied.Add(trial);
    metrics.cllr += trial.weight * (trial.is_target ? Softplus(-trial.score) / total.targets
                                                    : Softplus(trial.score) / total.nontargets);
    if (i + 1 < scores.size() && scores[i + 1].score == trial.score) continue;
    fit.Add(std::exchange(tied, {}));
    const double miss_rate = rejected.targets / total.targets;
    const double accept_rate = (total.nontargets - rejected.nontargets) / total.nontargets;
    metrics.min_dcf = std::min(metrics.min_dcf, cost(miss_rate, accept_rate));
    const double gap = accept_rate - miss_rate;
    if (last_gap > 0 && gap <= 0)
      metrics.eer_percent = 100 * std::lerp(last_miss_rate, miss_rate, last_gap / (last_gap - gap));
    last_miss_rate = miss_rate;
    last_gap = gap;
  }
  metrics.cllr /= 2 * std::numbers::ln2;
  metrics.min_cllr = fit.Cllr(total);
  const OperatingPoint bayes = PointAtThreshold(scores, std::log(accept_weight / miss_weight));
  metrics.act_dcf = cost(bayes.miss_rate, bayes.false_accept_rate);
  return metrics;
}

OperatingPoint PointAtThreshold(std::span<const LabelledScore> scores, double threshold) {
  const auto first = std::ranges::lower_bound(scores, threshold, {}, &LabelledScore::score);
  const Tally rejected = TallyOf({scores.begin(), first});
  const Tally accepted = TallyOf({first, scores.end()});
  return {threshold, rejected.targets / (rejected.targets + accepted.targets),
          accepted.nontargets / (rejected.nontargets + accepted.nontargets)};
}

OperatingPoint PointAtFalseAcceptRate(std::span<const LabelledScore> scores, double rate) {
  double allowed = rate * TallyOf(scores).nontargets + 1e-9;
  auto refused = scores.rbegin();
  while (refused != scores.rend() && (refused->is_target || (allowed -= refused->weight) >= 0)) ++refused;
  if (refused == scores.rend()) return PointAtThreshold(scores, scores.front().score);
  const auto next = std::ranges::upper_bound(scores, refused->score, {}, &LabelledScore::score);
  const double above = next != scores.end() ? next->score : refused->score + 1e-6 * (1 + std::abs(refused->score));
  return PointAtThreshold(scores,
                          std::max(std::midpoint(refused->score, above), std::nextafter(refused->score, above)));
}

EqualErrorRate KaldiEer(std::span<const LabelledScore> scores) {
  const Metrics metrics = MetricsOfSorted(scores, {});
  std::vector<double> targets;
  std::vector<double> nontargets;
  for (const LabelledScore& trial : scores) (trial.is_target ? targets : nontargets).push_back(trial.score);
  // Finds the fewest misses at which the false-accept rate is no higher than the miss rate.
  size_t misses = 0;
  while (misses + 1 < targets.size() &&
         nontargets.rbegin()[nontargets.size() * misses / targets.size()] >= targets[misses])
    ++misses;
  const bool tied = std::ranges::binary_search(nontargets, targets[misses]) ||
                    (misses > 0 && std::ranges::binary_search(nontargets, targets[misses - 1]));
  const auto share = static_cast<float>(static_cast<double>(misses) / static_cast<double>(targets.size()));
  return {tied ? metrics.eer_percent : 100.0 * share, targets[misses]};
}

}  // namespace timbre
