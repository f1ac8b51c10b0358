#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace timbre {

// A row-major matrix. In features, a row is a frame.
template <class Real>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  // Fills the matrix with zeros.
  BasicMatrix(int64_t rows, int64_t cols) : rows_(rows), cols_(cols), values_(rows * cols) {}
  BasicMatrix(int64_t rows, int64_t cols, std::vector<Real> values)
      : rows_(rows), cols_(cols), values_(std::move(values)) {}

  int64_t Rows() const { return rows_; }
  int64_t Cols() const { return cols_; }

  Real& operator()(int64_t row, int64_t col) { return values_[row * cols_ + col]; }
  Real operator()(int64_t row, int64_t col) const { return values_[row * cols_ + col]; }
  std::span<Real> Row(int64_t row) { return Values().subspan(row * cols_, cols_); }
  std::span<const Real> Row(int64_t row) const { return Values().subspan(row * cols_, cols_); }
  std::span<Real> Values() { return values_; }
  std::span<const Real> Values() const { return values_; }
  std::vector<Real> TakeValues() && { return std::move(values_); }

  BasicMatrix Block(int64_t first_row, int64_t rows, int64_t first_col, int64_t cols) const {
    std::vector<Real> values;
    values.reserve(rows * cols);
    for (int64_t row = first_row; row < first_row + rows; ++row) {
      const auto part = Row(row).subspan(first_col, cols);
      values.insert(values.end(), part.begin(), part.end());
    }
    return {rows, cols, std::move(values)};
  }
  BasicMatrix RowRange(int64_t first_row, int64_t rows) const { return Block(first_row, rows, 0, cols_); }

  bool operator==(const BasicMatrix&) const = default;

 private:
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  std::vector<Real> values_;
};

using Matrix = BasicMatrix<float>;
using Vector = std::vector<float>;

template <class Real>
bool AllFinite(std::span<const Real> values) {
  int bad = 0;  // No early exit, so that the loop vectorises.
  for (const Real value : values) bad |= static_cast<int>(value * 0 != 0);
  return bad == 0;
}

inline std::string_view BytesOf(const Vector& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

}  // namespace timbre
