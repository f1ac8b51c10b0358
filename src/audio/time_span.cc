#include "audio/time_span.h"

#include <algorithm>

namespace timbre {

std::vector<TimeSpan> MergeSpans(std::vector<TimeSpan> spans, double gap) {
  std::ranges::sort(spans);
  std::vector<TimeSpan> merged;
  for (const TimeSpan& span : spans) {
    if (merged.empty() || span.start > merged.back().end + gap + 1e-9) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
  }
  return merged;
}

std::vector<TimeSpan> IntersectSpans(const std::vector<TimeSpan>& a, const std::vector<TimeSpan>& b) {
  std::vector<TimeSpan> both;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size(); ++(a[i].end < b[j].end ? i : j)) {
    const TimeSpan shared{std::max(a[i].start, b[j].start), std::min(a[i].end, b[j].end)};
    if (shared.Seconds() > 0) both.push_back(shared);
  }
  return both;
}

}  // namespace timbre
