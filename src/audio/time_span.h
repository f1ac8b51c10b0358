#pragma once

#include <compare>
#include <vector>

namespace timbre {

// In seconds.
struct TimeSpan {
  double start = 0;
  double end = 0;

  double Seconds() const { return end - start; }
  auto operator<=>(const TimeSpan&) const = default;
};

// In order, with those that overlap made one. Those that only touch stay apart, unless `gap` is 0 or more.
std::vector<TimeSpan> Merged(std::vector<TimeSpan> spans, double gap = -1e-6);

}  // namespace timbre
