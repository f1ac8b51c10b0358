#pragma once

#include <compare>
#include <vector>

namespace timbre {

// A time interval, in seconds.
struct TimeSpan {
  double start = 0;
  double end = 0;

  double Seconds() const { return end - start; }
  auto operator<=>(const TimeSpan&) const = default;
};

// Sorts the spans, and merges those at most `gap` apart. By default, spans merge if they overlap, not if they touch.
std::vector<TimeSpan> MergeSpans(std::vector<TimeSpan> spans, double gap = -1e-6);

// The time that lies in both lists, each of which is sorted and has no overlaps.
std::vector<TimeSpan> IntersectSpans(const std::vector<TimeSpan>& a, const std::vector<TimeSpan>& b);

}  // namespace timbre
