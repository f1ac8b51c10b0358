#include "backend/vectors/products.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/ordered_pool.h"

namespace timbre {

namespace {

template <class Real>
struct Operands {
  const Real* panels;
  int64_t rows;
  int64_t cols;
  const Real* others;  // Null to multiply the packed rows by themselves.
  int64_t count;
  Real* sums;
};

int64_t VectorBytes(InstructionSet instructions) {
  return instructions == InstructionSet::kAvx512 ? 64 : instructions == InstructionSet::kAvx2 ? 32 : 16;
}

// A panel is two SIMD vectors wide, and is multiplied by `Height` of the other rows at a time.
template <class Real, int Bytes, int Height, bool Own>
void MultiplyPanels(const Operands<Real>& job) {
  using Lanes [[gnu::vector_size(Bytes)]] = Real;
  constexpr int64_t kLanes = Bytes / sizeof(Real);
  constexpr int64_t kStride = Own ? 2 * kLanes : 1;
  for (int64_t first_row = 0; first_row < job.rows; first_row += 2 * kLanes) {
    const Real* panel = job.panels + first_row * job.cols;
    const int64_t width = std::min(2 * kLanes, job.rows - first_row);
    for (int64_t first = Own ? first_row : 0; first < job.count; first += Height) {
      std::array<const Real*, Height> others{};
      for (int i = 0; i < Height; ++i) {
        const int64_t row = std::min(first + i, job.count - 1);
        others[i] = (Own ? job.panels : job.others) + row / kStride * kStride * job.cols + row % kStride;
      }
      Lanes tile[Height][2] = {};
      for (int64_t col = 0; col < job.cols; ++col) {
        Lanes left;
        Lanes right;
        std::memcpy(&left, panel + 2 * col * kLanes, Bytes);
        std::memcpy(&right, panel + (2 * col + 1) * kLanes, Bytes);
#pragma GCC unroll 12
        for (int i = 0; i < Height; ++i) {
          tile[i][0] += left * others[i][col * kStride];
          tile[i][1] += right * others[i][col * kStride];
        }
      }
      Real done[Height][2 * kLanes];
      std::memcpy(done, tile, sizeof done);
      for (int64_t i = 0; i < std::min<int64_t>(Height, job.count - first); ++i) {
        Real* sums = job.sums + (first + i) * job.rows + first_row;
        for (int64_t j = 0; j < width; ++j) sums[j] += done[i][j];
      }
    }
  }
}

template <class Real, int Bytes, int Height>
void Multiply(const Operands<Real>& job) {
  job.others == nullptr ? MultiplyPanels<Real, Bytes, Height, true>(job)
                        : MultiplyPanels<Real, Bytes, Height, false>(job);
}

#ifdef __x86_64__
template <class Real>
[[gnu::target("avx512f,fma"), gnu::flatten]] void MultiplyAvx512(const Operands<Real>& job) {
  Multiply<Real, 64, 8>(job);
}

template <class Real>
[[gnu::target("avx2,fma"), gnu::flatten]] void MultiplyAvx2(const Operands<Real>& job) {
  Multiply<Real, 32, 6>(job);
}
#endif

}  // namespace

template <class Real>
PackedRows<Real>::PackedRows(InstructionSet instructions, int64_t rows, int64_t cols)
    : instructions_(instructions), rows_(rows), cols_(cols), panels_((rows + Width() - 1) / Width() * Width() * cols) {}

template <class Real>
int64_t PackedRows<Real>::Width() const {
  return 2 * VectorBytes(instructions_) / static_cast<int64_t>(sizeof(Real));
}

template <class Real>
PackedRows<Real> PackedRows<Real>::OfColumns(const Real* values, int64_t rows, int64_t cols,
                                             InstructionSet instructions) {
  PackedRows packed(instructions, cols, rows);
  const int64_t width = packed.Width();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t first = 0; first < cols; first += width)
      std::copy_n(values + row * cols + first, std::min(width, cols - first),
                  &packed.panels_[first * rows + row * width]);
  }
  return packed;
}

template <class Real>
PackedRows<Real>::PackedRows(const Real* values, int64_t rows, int64_t cols, InstructionSet instructions)
    : PackedRows(instructions, rows, cols) {
  const int64_t width = Width();
  for (int64_t row = 0; row < rows; ++row) {
    Real* place = panels_.data() + row / width * width * cols + row % width;
    for (int64_t col = 0; col < cols; ++col) place[col * width] = values[row * cols + col];
  }
}

template <class Real>
void PackedRows<Real>::AddProducts(const Real* others, int64_t count, Real* sums) const {
  if (cols_ == 0) return;
  const Operands<Real> job{panels_.data(), rows_, cols_, others, count, sums};
#ifdef __x86_64__
  if (instructions_ == InstructionSet::kAvx512) return MultiplyAvx512(job);
  if (instructions_ == InstructionSet::kAvx2) return MultiplyAvx2(job);
#endif
  Multiply<Real, 16, 4>(job);
}

template class PackedRows<float>;
template class PackedRows<double>;

void ForEachBlock(int64_t total, int64_t block, int num_threads, const std::function<void(int64_t, int64_t)>& work) {
  OrderedPool pool(total > block ? PoolThreads(num_threads) : 0);
  for (int64_t first = 0; first < total; first += block) {
    pool.Submit([&, first] {
      work(first, std::min(block, total - first));
      return [] {};
    });
  }
  pool.DeliverAll();
}

}  // namespace timbre
