#include "backend/scoring/cohort.h"

#include <algorithm>
#include <cmath>

#include "backend/vectors/products.h"
#include "base/log.h"

namespace timbre {

namespace {

// Moves the `top` highest scores to the front. A cutoff estimated from a sample spares most of the sorting.
void SelectHighest(std::span<float> scores, int64_t top, Vector& scratch) {
  constexpr int64_t kStride = 16;
  const int64_t rank = top / kStride * 3 / 2 + 4;
  if (rank * kStride * 2 < std::ssize(scores)) {
    scratch.clear();
    for (size_t i = 0; i < scores.size(); i += kStride) scratch.push_back(scores[i]);
    std::ranges::nth_element(scratch, scratch.begin() + rank, std::greater());
    const float cutoff = scratch[rank];
    scratch.resize(scores.size());
    int64_t passed = 0;
    for (const float score : scores) {
      scratch[passed] = score;
      passed += static_cast<int64_t>(score >= cutoff);
    }
    if (passed >= top) {
      std::copy_n(scratch.begin(), passed, scores.begin());
      scores = scores.first(passed);
    }
  }
  if (top < std::ssize(scores)) std::ranges::nth_element(scores, scores.begin() + top, std::greater());
}

CohortScores MeanAndDeviation(std::span<const float> scores, double offset) {
  double mean = 0;
  for (const float score : scores) mean += score;
  mean /= static_cast<double>(scores.size());
  double squares = 0;
  for (const float score : scores) squares += (score - mean) * (score - mean);
  const double deviation = std::sqrt(squares / static_cast<double>(scores.size()));
  if (!(deviation > 1e-6 * std::abs(mean)))
    throw InsufficientDataError("the cohort's {} nearest vectors all score the same. Remove its repeats, or take more",
                                scores.size());
  return {mean + offset, deviation};
}

}  // namespace

std::vector<CohortScores> ScoreAgainstCohort(const ScoringVectors& points, const ScoringVectors& cohort, int64_t top,
                                             int num_threads) {
  const int64_t size = cohort.Size();
  if (size < 2 || top == 1)
    throw InsufficientDataError("a cohort of one has no spread to normalise by. It takes at least two");
  if (top > size && FirstMention("small cohort")) Warn("the cohort has only {} vectors, so all of them are used", size);
  top = top == 0 ? size : std::min(top, size);
  const PackedRows<float> packed(cohort.rows);
  Matrix squares = points.square_weights.Rows() > 0 ? cohort.rows : Matrix();
  for (float& value : squares.Values()) value *= value;
  const PackedRows<float> packed_squares(squares);
  const Vector offsets(cohort.offsets.begin(), cohort.offsets.end());

  std::vector<CohortScores> result(points.Size());
  ForEachBlock(points.Size(), 480, num_threads, [&](int64_t first, int64_t count) {
    constexpr int64_t kTile = 48;
    Matrix scores(std::min(kTile, count), size);
    Vector scratch;
    for (int64_t begin = first; begin < first + count; begin += kTile) {
      const int64_t rows = std::min(kTile, first + count - begin);
      for (int64_t i = 0; i < rows; ++i) std::ranges::copy(offsets, scores.Row(i).begin());
      packed.AddProducts(points.rows.Row(begin).data(), rows, scores.Values().data());
      if (squares.Rows() > 0)
        packed_squares.AddProducts(points.square_weights.Row(begin).data(), rows, scores.Values().data());
      for (int64_t i = 0; i < rows; ++i) {
        SelectHighest(scores.Row(i), top, scratch);
        result[begin + i] = MeanAndDeviation(scores.Row(i).first(top), points.offsets[begin + i]);
      }
    }
  });
  return result;
}

}  // namespace timbre
