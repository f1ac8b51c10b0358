// Matrix products on the processor's widest vectors, which Eigen could only have if the whole build needed them.
#pragma once

#include <functional>
#include <vector>

#include "base/cpu.h"
#include "table/matrix.h"

namespace timbre {

// Rows that are packed once, to be multiplied by many others. Each dot product is summed from first to last, so its
// bits do not depend on the rows around it.
template <class Real>
class PackedRows {
 public:
  PackedRows(const Real* values, int64_t rows, int64_t cols, InstructionSet instructions = BestInstructionSet());
  explicit PackedRows(const BasicMatrix<Real>& matrix)
      : PackedRows(matrix.Values().data(), matrix.Rows(), matrix.Cols()) {}

  // Of the columns of a row-major matrix.
  static PackedRows OfColumns(const Real* values, int64_t rows, int64_t cols,
                              InstructionSet instructions = BestInstructionSet());

  // Adds the dot product of row i of `others` and row j of these to sums[i * rows + j].
  void AddProducts(const Real* others, int64_t count, Real* sums) const;

  // The same with these rows as the others, but only sure to reach j <= i.
  void AddOwnProducts(Real* sums) const;

 private:
  PackedRows(InstructionSet instructions, int64_t rows, int64_t cols);
  int64_t Width() const;

  InstructionSet instructions_;
  int64_t rows_;
  int64_t cols_;
  std::vector<Real> panels_;  // [panel][column][row in the panel]
};

// Calls `work(first, count)` for each block of `total` things, on threads.
void ForEachBlock(int64_t total, int64_t block, int num_threads, const std::function<void(int64_t, int64_t)>& work);

}  // namespace timbre
