// Matrix products with the CPU's widest SIMD instructions, chosen at run time. Eigen chooses only at compile time.
#pragma once

#include <functional>
#include <vector>

#include "base/cpu.h"
#include "table/matrix.h"

namespace timbre {

// A matrix whose rows are packed once, to be multiplied by many other rows. Each dot product is summed from first to
// last, so its bits do not depend on the neighbouring rows.
template <class Real>
class PackedRows {
 public:
  PackedRows(const Real* values, int64_t rows, int64_t cols, InstructionSet instructions = ChosenInstructionSet());
  explicit PackedRows(const BasicMatrix<Real>& matrix)
      : PackedRows(matrix.Values().data(), matrix.Rows(), matrix.Cols()) {}

  // Packs the columns of a row-major matrix as the rows.
  static PackedRows OfColumns(const Real* values, int64_t rows, int64_t cols,
                              InstructionSet instructions = ChosenInstructionSet());

  // Adds the dot product of row i of `others` and packed row j to sums[i * rows + j].
  void AddProducts(const Real* others, int64_t count, Real* sums) const;

  // Multiplies the packed rows by themselves. Only the lower triangle of `sums`, j <= i, is sure to be complete.
  void AddOwnProducts(Real* sums) const { AddProducts(nullptr, rows_, sums); }

 private:
  PackedRows(InstructionSet instructions, int64_t rows, int64_t cols);
  int64_t Width() const;

  InstructionSet instructions_;
  int64_t rows_;
  int64_t cols_;
  std::vector<Real> panels_;  // [panel][column][row in the panel]
};

// Splits `total` items into blocks, and calls `work(first, count)` for each block, on threads.
void ForEachBlock(int64_t total, int64_t block, int num_threads, const std::function<void(int64_t, int64_t)>& work);

}  // namespace timbre
