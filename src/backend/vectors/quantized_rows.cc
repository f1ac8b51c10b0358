#include "backend/vectors/quantized_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/vectorize.h"

namespace timbre {

namespace {

constexpr int kTopLevel = 127;

template <class Integer>
QuantizedRows::Rounding RoundRow(std::span<const float> row, int64_t top_level, Integer* rounded) {
  float largest = std::numeric_limits<float>::min();
  for (const float value : row) largest = std::max(largest, std::abs(value));
  const double step = double{largest} / static_cast<double>(top_level);
  double squares = 0;
  double errors = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    rounded[i] = static_cast<Integer>(row[i] / step + std::copysign(0.5, row[i]));
    squares += double{row[i]} * row[i];
    errors += (row[i] - step * rounded[i]) * (row[i] - step * rounded[i]);
  }
  // The last term covers the rounding of floats, here and in the exact product.
  return {static_cast<float>(step), static_cast<float>(std::sqrt(squares)),
          static_cast<float>(std::sqrt(errors) + 1e-4 * std::sqrt(squares))};
}

void MultiplyIntegers(const int8_t* rows, std::span<const int16_t> other, std::span<float> products) {
  for (float& product : products) {
    int32_t sum = 0;
    for (size_t i = 0; i < other.size(); ++i) sum += static_cast<int16_t>(rows[i]) * other[i];
    product = static_cast<float>(sum);
    rows += other.size();
  }
}

}  // namespace

QuantizedRows::QuantizedRows(const Matrix& matrix) : values_(matrix.Values().size()) {
  for (int64_t row = 0; row < matrix.Rows(); ++row)
    roundings_.push_back(RoundRow(matrix.Row(row), kTopLevel, values_.data() + row * matrix.Cols()));
}

Vector QuantizedRows::BoundProducts(std::span<const float> other) const {
  std::vector<int16_t> rounded(other.size());
  const int64_t top_level = std::min<int64_t>(INT16_MAX, INT32_MAX / (kTopLevel * std::ssize(other)));
  const Rounding own = RoundRow(other, top_level, rounded.data());
  Vector bounds(roundings_.size());
  Vectorized([&] { MultiplyIntegers(values_.data(), rounded, bounds); });
  // By the Cauchy-Schwarz inequality, each side's rounding moves the product by at most its error times the other's
  // length.
  for (size_t row = 0; row < bounds.size(); ++row) {
    const auto [step, length, error] = roundings_[row];
    bounds[row] = bounds[row] * step * own.step + error * own.length + (length + error) * own.error;
  }
  return bounds;
}

}  // namespace timbre
