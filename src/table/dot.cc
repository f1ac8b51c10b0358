#include "table/dot.h"

#include <array>
#include <numeric>

#include "base/vectorize.h"

namespace timbre {

// A product of floats is exact in a double, so all processors give the same bits.
static double SumProducts(std::span<const float> a, std::span<const float> b) {
  // Separate sums let the loop vectorise.
  constexpr size_t kLanes = 16;
  std::array<double, kLanes> sums{};
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += double{a[i + lane]} * b[i + lane];
  }
  for (; i < a.size(); ++i) sums[0] += double{a[i]} * b[i];
  return std::reduce(sums.begin(), sums.end());
}

double Dot(std::span<const float> a, std::span<const float> b) {
  return Vectorized([&] { return SumProducts(a, b); });
}

}  // namespace timbre
