#include "diarize/clustering/variation.h"

#include <algorithm>

namespace timbre {

namespace {

struct Pair {
  double squared_distance;
  int64_t first;
  int64_t second;
};

bool AreDisjoint(const TimeSpan& earlier, const TimeSpan& later) { return later.start > earlier.end - 0.02; }

// Pairs each window with the window that starts where it ends.
std::vector<Pair> SuccessivePairs(const Dense& rows, const std::vector<TimeSpan>& windows) {
  std::vector<Pair> pairs;
  for (int64_t first = 0, second = 0; first < rows.rows(); ++first) {
    for (second = std::max(second, first + 1); second < rows.rows() && !AreDisjoint(windows[first], windows[second]);)
      ++second;
    if (second < rows.rows() && windows[second].start < windows[first].end + 0.2)
      pairs.push_back({(rows.row(first) - rows.row(second)).squaredNorm(), first, second});
  }
  return pairs;
}

// Pairs each window with the most similar of the nearby windows that do not overlap it.
std::vector<Pair> MostSimilarPairs(const Dense& rows, const std::vector<TimeSpan>& windows) {
  constexpr int64_t kReach = 24;
  std::vector<Pair> pairs;
  for (int64_t first = 0; first < rows.rows(); ++first) {
    Pair best{INFINITY, first, first};
    for (int64_t second = std::max<int64_t>(first - kReach, 0); second < std::min(first + kReach, rows.rows());
         ++second) {
      if (second == first || !AreDisjoint(windows[std::min(first, second)], windows[std::max(first, second)])) continue;
      const double distance = (rows.row(first) - rows.row(second)).squaredNorm();
      if (distance < best.squared_distance) best = {distance, first, second};
    }
    if (best.second != first) pairs.push_back(best);
  }
  return pairs;
}

// Independent differences that are isotropic in n dimensions have a mean squared cosine of 1 / n.
double EffectiveDim(const Dense& rows, const std::vector<TimeSpan>& windows, const std::vector<Pair>& pairs) {
  constexpr double kPriorDim = 40;
  constexpr double kPriorWeight = 30;
  std::vector<Pair> some;
  for (size_t i = 0; i < pairs.size(); i += pairs.size() / 500 + 1) some.push_back(pairs[i]);
  Dense directions(std::ssize(some), rows.cols());
  for (int64_t i = 0; i < directions.rows(); ++i)
    directions.row(i) = (rows.row(some[i].first) - rows.row(some[i].second)).normalized();
  const Dense cosines = RowProducts(directions, directions);
  double squares = kPriorWeight / kPriorDim;
  double count = kPriorWeight;
  for (int64_t a = 0; a < cosines.rows(); ++a) {
    for (int64_t b = 0; b < cosines.cols(); ++b) {
      if (!AreDisjoint(windows[std::max(some[a].first, some[a].second)],
                       windows[std::min(some[b].first, some[b].second)]))
        continue;
      squares += cosines(a, b) * cosines(a, b);
      ++count;
    }
  }
  return std::min(count / squares, static_cast<double>(rows.cols()));
}

}  // namespace

WithinSpeakerVariation WithinSpeakerVariation::Of(const Dense& rows, const std::vector<TimeSpan>& windows) {
  WithinSpeakerVariation variation;
  double window_seconds = 0;
  double covered_seconds = 0;
  for (const TimeSpan& window : windows) window_seconds += window.Seconds();
  for (const TimeSpan& span : MergeSpans(windows)) covered_seconds += span.Seconds();
  variation.overlap = window_seconds / covered_seconds;

  std::vector<Pair> pairs = SuccessivePairs(rows, windows);
  const bool has_runs = std::ssize(pairs) * 8 >= rows.rows();
  if (!has_runs) pairs = MostSimilarPairs(rows, windows);
  if (pairs.empty()) return variation;
  // The farthest successive pairs span a speaker change. Most-similar pairs understate the distance, so it is raised.
  std::ranges::sort(pairs, {}, &Pair::squared_distance);
  if (has_runs) pairs.resize(pairs.size() - pairs.size() * 3 / 10);
  for (const Pair& pair : pairs)
    variation.squared_distance += pair.squared_distance / static_cast<double>(pairs.size());
  variation.squared_distance = std::max(variation.squared_distance * (has_runs ? 1 : 1.2), 1e-6);
  variation.effective_dim = EffectiveDim(rows, windows, pairs);
  return variation;
}

}  // namespace timbre
