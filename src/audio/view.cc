#include "audio/view.h"

#include <algorithm>

#include "audio/resample.h"

namespace timbre {

AudioView AudioView::Of(const Wave& wave) {
  return {[&wave](int64_t first, int64_t count) {
            return Vector(wave.samples.begin() + first, wave.samples.begin() + first + count);
          },
          std::ssize(wave.samples), wave.rate};
}

AudioView AudioView::Join(std::vector<std::pair<int64_t, int64_t>> spans) const {
  std::vector<int64_t> ends;  // The end of each span in the joined audio.
  int64_t total = 0;
  for (const auto& [first, end] : spans) ends.push_back(total += end - first);
  const auto read_joined = [read = read, spans = std::move(spans), ends](int64_t first, int64_t count) {
    Vector samples;
    for (auto span = std::ranges::upper_bound(ends, first) - ends.begin(); std::ssize(samples) < count; ++span) {
      const int64_t left_in_span = ends[span] - first - std::ssize(samples);
      const Vector part = read(spans[span].second - left_in_span, std::min(left_in_span, count - std::ssize(samples)));
      samples.insert(samples.end(), part.begin(), part.end());
    }
    return samples;
  };
  return {read_joined, total, rate};
}

AudioView AudioView::Below(double hz) const {
  const auto read_filtered = [whole = *this, hz](int64_t first, int64_t count) {
    // The filter needs some context on each side.
    const auto margin = static_cast<int64_t>(0.05 * whole.rate);
    const int64_t start = std::max<int64_t>(first - margin, 0);
    const Vector wider = whole.read(start, std::min(first + count + margin, whole.num_samples) - start);
    Vector samples = ConvertRate(ConvertRate(wider, whole.rate, 2 * hz), 2 * hz, whole.rate);
    samples.resize(first - start + count);
    return Vector(samples.end() - count, samples.end());
  };
  return {read_filtered, num_samples, rate};
}

Wave SampleBuffer::Read(int64_t first, int64_t end) {
  held_.erase(held_.begin(), held_.begin() + std::min(first - first_, std::ssize(held_)));
  first_ = first;
  if (const int64_t next = first + std::ssize(held_); next < end) {
    const Vector more = audio_.read(next, end - next);
    held_.insert(held_.end(), more.begin(), more.end());
  }
  return {{held_.begin(), held_.begin() + (end - first)}, audio_.rate};
}

}  // namespace timbre
