#include "feat/normalize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/vectorize.h"

namespace timbre {

namespace {

// The sums and sums of squares of each dimension, over a window of frames that only moves forward.
class WindowSums {
 public:
  explicit WindowSums(const Matrix& features)
      : features_(features), sums_(features.Cols()), squares_(features.Cols()) {}

  void MoveTo(int64_t begin, int64_t end) {
    for (; begin_ < begin; ++begin_) Add(begin_, -1);
    for (; end_ < end; ++end_) Add(end_, 1);
  }

  void Apply(std::span<float> frame, Normalization normalization) const {
    const double share = 1.0 / (end_ - begin_);
    for (size_t i = 0; i < frame.size(); ++i) {
      const double mean = sums_[i] * share;
      const double scale =
          normalization == Normalization::kMean ? 1 : 1 / Deviation(squares_[i] * share - mean * mean, normalization);
      frame[i] = static_cast<float>((frame[i] - mean) * scale);
    }
  }

 private:
  double Deviation(double variance, Normalization normalization) const {
    const int64_t frames = end_ - begin_;
    return std::sqrt(normalization == Normalization::kMeanAndVariance
                         ? std::max(variance, 1e-10)
                         : std::max(variance, 0.0) * frames / std::max<int64_t>(frames - 1, 1) + 1e-7);
  }

  void Add(int64_t row, double sign) {
    const std::span<const float> frame = features_.Row(row);
    for (size_t i = 0; i < frame.size(); ++i) {
      sums_[i] += sign * frame[i];
      squares_[i] += sign * frame[i] * frame[i];
    }
  }

  const Matrix& features_;
  std::vector<double> sums_;
  std::vector<double> squares_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

// A window that would pass either end of the utterance is moved back inside, as far as it fits.
std::pair<int64_t, int64_t> WindowAround(int64_t frame, int64_t num_frames, const SlidingCmvnOptions& options) {
  const int64_t begin = std::max<int64_t>(0, frame - (options.center ? options.window / 2 : options.window));
  const int64_t end = options.center ? begin + options.window : std::max<int64_t>(frame + 1, options.min_window);
  const int64_t overshoot = std::max<int64_t>(0, end - num_frames);
  return {std::max<int64_t>(0, begin - overshoot), end - overshoot};
}

}  // namespace

void Normalize(Matrix& features, Normalization normalization) {
  if (normalization == Normalization::kNone) return;
  if (normalization == Normalization::kSlidingMean) {
    features = SlidingCmvn(features, {.window = 300, .center = true});
    return;
  }
  Vectorized([&] {
    WindowSums sums(features);
    sums.MoveTo(0, features.Rows());
    for (int64_t row = 0; row < features.Rows(); ++row) sums.Apply(features.Row(row), normalization);
  });
}

void SlidingCmvnOptions::Register(Options& options) {
  options.Add("cmn-window", &window, "Frames in the window", {1});
  options.Add("min-cmn-window", &min_window, "Least frames in the window at the start, unless it is centred", {0});
  options.Add("norm-vars", &normalize_variance, "Also scale to a variance of 1");
  options.Add("center", &center, "Centre the window on the frame, rather than end it there");
}

Matrix SlidingCmvn(const Matrix& features, const SlidingCmvnOptions& options) {
  if (features.Rows() == 0) throw Error("the features have no frames");
  Matrix result = features;
  WindowSums sums(features);
  for (int64_t row = 0; row < features.Rows(); ++row) {
    const auto [begin, end] = WindowAround(row, features.Rows(), options);
    sums.MoveTo(begin, end);
    sums.Apply(result.Row(row), options.normalize_variance ? Normalization::kMeanAndVariance : Normalization::kMean);
  }
  return result;
}

}  // namespace timbre
