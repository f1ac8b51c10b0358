#include "backend/metrics.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"

namespace timbre {

void DetectionCosts::Register(Options& options) {
  options.Add("p-target", &p_target, "Prior of a target trial, for minDCF", {1e-9, 1 - 1e-9});
  options.Add("c-miss", &c_miss, "Cost of a miss", {1e-9});
  options.Add("c-fa", &c_fa, "Cost of a false accept", {1e-9});
}

Metrics ComputeMetrics(std::vector<LabelledScore> scores, const DetectionCosts& costs) {
  if (!std::ranges::all_of(scores, [](const LabelledScore& trial) { return std::isfinite(trial.score); }))
    throw Error("a score is NaN or infinite");
  Metrics metrics;
  metrics.num_targets = std::ranges::count(scores, true, &LabelledScore::is_target);
  metrics.num_nontargets = std::ssize(scores) - metrics.num_targets;
  if (metrics.num_targets == 0 || metrics.num_nontargets == 0) {
    throw Error("error rates need both kinds of trial, but there are {} targets and {} non-targets",
                metrics.num_targets, metrics.num_nontargets);
  }
  std::ranges::sort(scores, {}, &LabelledScore::score);

  const double miss_weight = costs.c_miss * costs.p_target;
  const double accept_weight = costs.c_fa * (1 - costs.p_target);
  // The threshold starts below all scores, and passes one distinct score at a time.
  int64_t misses = 0;
  int64_t false_accepts = metrics.num_nontargets;
  double last_miss_rate = 0;
  double last_gap = 1;
  double lowest_cost = accept_weight;
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i].is_target ? ++misses : --false_accepts;
    if (i + 1 < scores.size() && scores[i + 1].score == scores[i].score) continue;
    const double miss_rate = static_cast<double>(misses) / metrics.num_targets;
    const double accept_rate = static_cast<double>(false_accepts) / metrics.num_nontargets;
    lowest_cost = std::min(lowest_cost, miss_weight * miss_rate + accept_weight * accept_rate);
    const double gap = accept_rate - miss_rate;
    if (last_gap > 0 && gap <= 0)
      metrics.eer_percent = 100 * std::lerp(last_miss_rate, miss_rate, last_gap / (last_gap - gap));
    last_miss_rate = miss_rate;
    last_gap = gap;
  }
  metrics.min_dcf = lowest_cost / std::min(miss_weight, accept_weight);
  return metrics;
}

std::string MetricsAsText(const Metrics& metrics, const DetectionCosts& costs) {
  return Format("EER {:.3f}%  minDCF {:.4f} (p-target {})  {} target and {} non-target trials\n", metrics.eer_percent,
                metrics.min_dcf, costs.p_target, metrics.num_targets, metrics.num_nontargets);
}

std::string MetricsAsJson(const Metrics& metrics, const DetectionCosts& costs) {
  const json::object object = {{"eer", metrics.eer_percent},
                               {"min_dcf", metrics.min_dcf},
                               {"p_target", costs.p_target},
                               {"c_miss", costs.c_miss},
                               {"c_fa", costs.c_fa},
                               {"num_targets", metrics.num_targets},
                               {"num_nontargets", metrics.num_nontargets}};
  return json::serialize(object) + "\n";
}

}  // namespace timbre
