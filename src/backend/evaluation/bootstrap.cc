#include "backend/evaluation/bootstrap.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "backend/vectors/products.h"
#include "base/random.h"

namespace timbre {

namespace {

// Weights the trials by one resampling of the speakers. The result may lack targets or non-targets.
std::vector<LabelledScore> ResampleSpeakers(const SpeakerTrials& trials, const std::vector<int32_t>& speakers,
                                            Random& random) {
  std::vector<float> draw_counts(speakers.back() + 1);
  for (size_t i = 0; i < speakers.size(); ++i) ++draw_counts[speakers[random.Below(std::ssize(speakers))]];
  std::vector<LabelledScore> drawn;
  drawn.reserve(trials.scores.size());
  for (size_t i = 0; i < trials.scores.size(); ++i) {
    const auto [a, b] = trials.speakers[i];
    const float weight = a == b ? draw_counts[a] : draw_counts[a] * draw_counts[b];
    if (weight > 0) drawn.push_back({trials.scores[i].score, trials.scores[i].is_target, weight});
  }
  return drawn;
}

bool HasBothKinds(const std::vector<LabelledScore>& scores) {
  return std::ranges::adjacent_find(scores, std::not_equal_to(), &LabelledScore::is_target) != scores.end();
}

std::vector<int32_t> SpeakersOf(const SpeakerTrials& trials) {
  std::set<int32_t> present;
  for (const auto& [a, b] : trials.speakers) present.insert({a, b});
  return {present.begin(), present.end()};
}

}  // namespace

void SpeakerTrials::Sort() {
  if (speakers.empty()) return SortScores(scores);
  std::vector<int64_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t i) { return scores[i].score; });
  SpeakerTrials sorted;
  for (const int64_t i : order) {
    sorted.scores.push_back(scores[i]);
    sorted.speakers.push_back(speakers[i]);
  }
  *this = std::move(sorted);
}

Intervals Bootstrap(const SpeakerTrials& trials, const DetectionCosts& costs, double threshold, int num_draws,
                    int64_t seed, int num_threads) {
  const std::vector<int32_t> speakers = SpeakersOf(trials);
  std::vector<std::array<double, 6>> draws(num_draws);
  ForEachBlock(num_draws, 1, num_threads, [&](int64_t number, int64_t) {
    Random random(seed, "bootstrap", number);
    std::vector<LabelledScore> drawn;
    while (!HasBothKinds(drawn)) drawn = ResampleSpeakers(trials, speakers, random);
    const Metrics metrics = MetricsOfSorted(drawn, costs);
    const OperatingPoint point = PointAtThreshold(drawn, threshold);
    draws[number] = {metrics.eer_percent, metrics.min_dcf, metrics.act_dcf,
                     metrics.cllr,        point.miss_rate, point.false_accept_rate};
  });
  const auto interval = [&](size_t figure) {
    std::ranges::sort(draws, {}, [&](const auto& draw) { return draw[figure]; });
    const size_t outside = draws.size() / 40;
    return ConfidenceInterval{draws[outside][figure], draws[draws.size() - 1 - outside][figure]};
  };
  return {interval(0), interval(1), interval(2), interval(3), interval(4), interval(5), std::ssize(speakers)};
}

double BootstrapThreshold(const SpeakerTrials& trials, double rate, int num_threads) {
  const std::vector<int32_t> speakers = SpeakersOf(trials);
  std::vector<double> thresholds(100);
  ForEachBlock(std::ssize(thresholds), 1, num_threads, [&](int64_t number, int64_t) {
    Random random("threshold", number);
    std::vector<LabelledScore> drawn;
    while (std::ranges::all_of(drawn, &LabelledScore::is_target)) drawn = ResampleSpeakers(trials, speakers, random);
    thresholds[number] = PointAtFalseAcceptRate(drawn, rate).threshold;
  });
  std::ranges::sort(thresholds);
  return thresholds[thresholds.size() * 9 / 10];
}

}  // namespace timbre
