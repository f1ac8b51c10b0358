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

}  // namespace timbre
