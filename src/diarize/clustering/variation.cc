#include "diarize/clustering/variation.h"

#include <algorithm>

namespace timbre {

namespace {

struct Pair {
  double squared_distance;
  int64_t first;
  int64_t second;
};

bool Apart(const TimeSpan& earlier, const TimeSpan& later) { return later.start > earlier.end - 0.02; }

// Each window with the one that starts where it ends.
std::vector<Pair> Successive(const Dense& rows, const std::vector<TimeSpan>& windows) {
  std::vector<Pair> pairs;
  for (int64_t first = 0, second = 0; first < rows.rows(); ++first) {
    for (second = std::max(second, first + 1); second < rows.rows() && !Apart(windows[first], windows[second]);)
      ++second;
    if (second < rows.rows() && windows[second].start < windows[first].end + 0.2)
      pairs.push_back({(rows.row(first) - rows.row(second)).squaredNorm(), first, second});
  }
  return pairs;
}

// Each window with the most alike of a few around it that share no audio with it.
std::vector<Pair> MostAlike(const Dense& rows, const std::vector<TimeSpan>& windows) {
  constexpr int64_t kReach = 24;
  std::vector<Pair> pairs;
  for (int64_t first = 0; first < rows.rows(); ++first) {
    Pair best{INFINITY, first, first};
    for (int64_t second = std::max<int64_t>(first - kReach, 0); second < std::min(first + kReach, rows.rows());
         ++second) {
      if (second == first || !Apart(windows[std::min(first, second)], windows[std::max(first, second)])) continue;
      const double distance = (rows.row(first) - rows.row(second)).squaredNorm();
      if (distance < best.squared_distance) best = {distance, first, second};
    }
    if (best.second != first) pairs.push_back(best);
  }
  return pairs;
}

// Independent differences in n even dimensions have a mean squared cosine of 1 / n.
double FreedomOf(const Dense& rows, const std::vector<TimeSpan>& windows, const std::vector<Pair>& pairs) {
  constexpr double kUsual = 40;
  constexpr double kWeightOfUsual = 30;
  std::vector<Pair> some;
  for (size_t i = 0; i < pairs.size(); i += pairs.size() / 500 + 1) some.push_back(pairs[i]);
  Dense directions(std::ssize(some), rows.cols());
  for (int64_t i = 0; i < directions.rows(); ++i)
    directions.row(i) = (rows.row(some[i].first) - rows.row(some[i].second)).normalized();
  const Dense cosines = RowProducts(directions, directions);
  double squares = kWeightOfUsual / kUsual;
  double count = kWeightOfUsual;
  for (int64_t a = 0; a < cosines.rows(); ++a) {
    for (int64_t b = 0; b < cosines.cols(); ++b) {
      if (!Apart(windows[std::max(some[a].first, some[a].second)], windows[std::min(some[b].first, some[b].second)]))
        continue;
      squares += cosines(a, b) * cosines(a, b);
      ++count;
    }
  }
  return std::min(count / squares, static_cast<double>(rows.cols()));
}

}  // namespace

Variation Variation::Of(const Dense& rows, const std::vector<TimeSpan>& windows) {
  Variation variation;
  double heard = 0;
  double covered = 0;
  for (const TimeSpan& window : windows) heard += window.Seconds();
  for (const TimeSpan& span : Merged(windows)) covered += span.Seconds();
  variation.overlap = heard / covered;

  std::vector<Pair> pairs = Successive(rows, windows);
  const bool has_runs = std::ssize(pairs) * 8 >= rows.rows();
  if (!has_runs) pairs = MostAlike(rows, windows);
  if (pairs.empty()) return variation;
  // The farthest pairs are those with a change of speaker. The most alike are already nearer than is usual.
  std::ranges::sort(pairs, {}, &Pair::squared_distance);
  if (has_runs) pairs.resize(pairs.size() - pairs.size() * 3 / 10);
  for (const Pair& pair : pairs)
    variation.squared_distance += pair.squared_distance / static_cast<double>(pairs.size());
  variation.squared_distance = std::max(variation.squared_distance * (has_runs ? 1 : 1.2), 1e-6);
  variation.freedom = FreedomOf(rows, windows, pairs);
  return variation;
}

}  // namespace timbre
