#include "backend/vectors/products.h"

#include <algorithm>
#include <array>

#include "base/ordered_pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/vectors/products.cc"
#include "base/simd.h"

HWY_BEFORE_NAMESPACE();
namespace timbre::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

int64_t VectorBytes() { return hn::Lanes(hn::ScalableTag<uint8_t>()); }

// A panel is two SIMD vectors wide, and is multiplied by kHeight of the other rows at a time. With kOwn, those are the
// `count` packed rows themselves.
template <class Real, bool kOwn>
void MultiplyPanels(const Real* panels, int64_t rows, int64_t cols, const Real* all_others, int64_t count, Real* sums) {
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int64_t kLanes = hn::MaxLanes(kTag);
  constexpr int kHeight = HWY_REGISTERS > 16 ? 8 : HWY_NATIVE_FMA != 0 ? 6 : 4;
  constexpr int64_t kStride = kOwn ? 2 * kLanes : 1;
  for (int64_t first_row = 0; first_row < rows; first_row += 2 * kLanes) {
    const Real* panel = panels + first_row * cols;
    const int64_t width = std::min(2 * kLanes, rows - first_row);
    for (int64_t first = kOwn ? first_row : 0; first < count; first += kHeight) {
      std::array<const Real*, kHeight> others{};
      hn::Vec<decltype(kTag)> tile[kHeight][2];
#pragma GCC unroll 8
      for (int i = 0; i < kHeight; ++i) {
        const int64_t row = std::min(first + i, count - 1);
        others[i] = all_others + row / kStride * kStride * cols + row % kStride;
        tile[i][0] = tile[i][1] = hn::Zero(kTag);
      }
      for (int64_t col = 0; col < cols; ++col) {
        const auto left = hn::LoadU(kTag, panel + 2 * col * kLanes);
        const auto right = hn::LoadU(kTag, panel + (2 * col + 1) * kLanes);
#pragma GCC unroll 8
        for (int i = 0; i < kHeight; ++i) {
          const auto other = hn::Set(kTag, others[i][col * kStride]);
          tile[i][0] = hn::MulAdd(left, other, tile[i][0]);
          tile[i][1] = hn::MulAdd(right, other, tile[i][1]);
        }
      }
      Real done[kHeight][2 * kLanes];
#pragma GCC unroll 8
      for (int i = 0; i < kHeight; ++i) {
        hn::StoreU(tile[i][0], kTag, done[i]);
        hn::StoreU(tile[i][1], kTag, done[i] + kLanes);
      }
      for (int64_t i = 0; i < std::min<int64_t>(kHeight, count - first); ++i) {
        Real* row = sums + (first + i) * rows + first_row;
        for (int64_t j = 0; j < width; ++j) row[j] += done[i][j];
      }
    }
  }
}

template <class Real>
void Multiply(const Real* panels, int64_t rows, int64_t cols, const Real* others, int64_t count, Real* sums) {
  others == nullptr ? MultiplyPanels<Real, true>(panels, rows, cols, panels, count, sums)
                    : MultiplyPanels<Real, false>(panels, rows, cols, others, count, sums);
}

}  // namespace
}  // namespace timbre::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace timbre {

template <class Real>
PackedRows<Real>::PackedRows(InstructionSet instructions, int64_t rows, int64_t cols)
    : instructions_(instructions), rows_(rows), cols_(cols), panels_((rows + Width() - 1) / Width() * Width() * cols) {}

template <class Real>
int64_t PackedRows<Real>::Width() const {
  return 2 * TIMBRE_FOR_INSTRUCTIONS(instructions_, VectorBytes)() / static_cast<int64_t>(sizeof(Real));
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
  TIMBRE_FOR_INSTRUCTIONS(instructions_, Multiply<Real>)(panels_.data(), rows_, cols_, others, count, sums);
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
#endif
