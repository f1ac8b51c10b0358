#include "backend/evaluation/cavg.h"

#include <algorithm>

#include "backend/evaluation/scores.h"
#include "backend/vectors/embeddings.h"
#include "base/json.h"

namespace timbre {

std::string DescribeCavg(const std::string& utt2label, const std::string& scores_rxfilename, double p_target,
                         bool as_json) {
  const Script truth = ReadList(utt2label);
  TrialList list{.name = truth.Name()};
  for (const ScriptLine& line : truth.Lines()) list.test_keys.Add(line.key);
  const Groups groups = Groups::FromUtt2Spk(truth, list.test_keys);
  if (groups.Size() < 2) throw Error("{} has {} labels. It takes at least two", Quote(truth.Name()), groups.Size());
  list.enroll_keys = groups.names;

  // `error_costs` holds what an error on each trial adds to Cavg.
  const auto labels = static_cast<double>(groups.Size());
  std::vector<double> error_costs;
  for (int32_t group = 0; group < groups.Size(); ++group) {
    for (const int64_t utterance : groups.members[group]) {
      for (int32_t claim = 0; claim < groups.Size(); ++claim) {
        list.trials.push_back(
            {claim, static_cast<int32_t>(utterance), claim == group ? TrialLabel::kTarget : TrialLabel::kNontarget});
        error_costs.push_back((claim == group ? p_target : (1 - p_target) / (labels - 1)) / labels /
                              static_cast<double>(groups.members[group].size()));
      }
    }
  }
  const std::vector<LabelledScore> scores = ReadLabelledScores(scores_rxfilename, list);
  std::vector<std::pair<double, double>> cost_steps;  // Each score, and the change in cost as the threshold passes it.
  int64_t correct = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    cost_steps.emplace_back(scores[i].score, scores[i].is_target ? error_costs[i] : -error_costs[i]);
    if (!scores[i].is_target) continue;
    const auto claims = std::span(scores).subspan(i - i % groups.Size(), groups.Size());
    correct += static_cast<int64_t>(
        std::ranges::count_if(claims, [&](const auto& claim) { return claim.score >= scores[i].score; }) == 1);
  }
  std::ranges::sort(cost_steps);
  double cost = 1 - p_target;
  double actual = cost;
  double lowest = cost;
  for (size_t i = 0; i < cost_steps.size(); ++i) {
    cost += cost_steps[i].second;
    if (i + 1 < cost_steps.size() && cost_steps[i + 1].first == cost_steps[i].first) continue;
    lowest = std::clamp(cost, 0.0, lowest);
    if (cost_steps[i].first < std::log((1 - p_target) / p_target)) actual = std::max(cost, 0.0);
  }
  const double accuracy = 100.0 * static_cast<double>(correct) / static_cast<double>(list.test_keys.Size());
  const json::object figures{{"cavg", actual}, {"min_cavg", lowest}, {"accuracy", accuracy}, {"p_target", p_target}};
  if (as_json) return json::serialize(figures) + "\n";
  return Format("Cavg {:.4f}  minCavg {:.4f} (p-target {})  accuracy {:.2f}%  {} utterances of {} labels\n", actual,
                lowest, p_target, accuracy, list.test_keys.Size(), groups.Size());
}

}  // namespace timbre
