#include "engine/running_pool.h"

#include <cmath>

#include "engine/over_time.h"

namespace timbre::engine {

void RunningPool::Sums::Add(double value, double score) {
  if (weight == 0) max_score = score;
  if (score > max_score) {
    const double shrink = std::exp(std::exchange(max_score, score) - score);
    weight *= shrink;
    values *= shrink;
    squares *= shrink;
  }
  const double own = score == max_score ? 1 : std::exp(score - max_score);
  weight += own;
  values += own * value;
  squares += own * value * value;
}

void RunningPool::Add(const Kernels& kernels, const View& in, const View* scores, int64_t end) {
  sums_.resize(in.frequencies * in.channels);
  Vector values(sums_.size());
  Vector frame_scores(sums_.size());
  for (; frames_ < end; ++frames_) {
    const auto read = [&](const View& from, Vector& to) {
      kernels.map(from.AlongFrequency(frames_), RowsOf(to.data(), in.channels), in.frequencies, in.channels, {});
    };
    read(in, values);
    if (scores != nullptr) read(*scores, frame_scores);
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i].Add(values[i], frame_scores[i]);
  }
}

void RunningPool::Write(const op::Deviation* deviation, bool weighted, const View& out) const {
  for (int64_t i = 0; i < std::ssize(sums_); ++i) {
    const Sums& sums = sums_[i];
    const double mean = sums.values / sums.weight;
    const double squares = std::max(sums.squares - mean * sums.values, 0.0) / (weighted ? sums.weight : 1);
    *reinterpret_cast<float*>(out.At(0, i / out.channels, i % out.channels)) =
        deviation == nullptr ? static_cast<float>(mean) : DeviationFrom(squares, frames_, weighted, *deviation);
  }
}

}  // namespace timbre::engine
