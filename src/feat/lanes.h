// SIMD arithmetic and FFT passes on several frames at once, one in each lane of a vector register. Every lane does the
// same scalar operations in the same order, so the results do not depend on the register's width.
// kernel.cc includes this file once for each of Highway's targets, so it has no guard.

HWY_BEFORE_NAMESPACE();
namespace timbre::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
constexpr int kWidth = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

// One number of each frame. The alignment is stated, since std::vector's code is not compiled for the target.
struct alignas(kWidth * sizeof(float)) Real {
  Floats v;
};

Real Splat(float value) { return {hn::Set(kFloats, value)}; }
Real operator+(const Real& a, const Real& b) { return {a.v + b.v}; }
Real operator-(const Real& a, const Real& b) { return {a.v - b.v}; }
Real operator*(const Real& a, const Real& b) { return {a.v * b.v}; }
Real operator/(const Real& a, const Real& b) { return {a.v / b.v}; }
Real operator+(const Real& a, float b) { return a + Splat(b); }
Real operator*(const Real& a, float b) { return a * Splat(b); }

// max(x, floor), for x >= 0 and floor >= 0. Such floats order as their bits do.
Real Floored(const Real& x, float floor) {
  return {hn::BitCast(kFloats, hn::Max(hn::BitCast(kInts, x.v), hn::BitCast(kInts, Splat(floor).v)))};
}

// log(max(x, floor)), for x >= 0 and floor > 0.
Real FlooredLog(const Real& x, float floor) {
  constexpr int kMantissaBits = 23;
  const auto bits = hn::BitCast(kInts, Floored(x, floor).v);
  // x = m 2^e with m near 1, and log(m) = 2 atanh(s).
  const auto e = hn::ShiftRight<kMantissaBits>(bits - hn::BitCast(kInts, Splat(std::numbers::sqrt2_v<float> / 2).v));
  const Real m = {hn::BitCast(kFloats, bits - hn::ShiftLeft<kMantissaBits>(e))};
  const Real s = (m + -1.0F) / (m + 1.0F);
  const Real z = s * s;
  const Real series = z * (z * (z * (2.0F / 7) + 2.0F / 5) + 2.0F / 3) + 2.0F;
  return s * series + Real{hn::ConvertTo(kFloats, e)} * std::numbers::ln2_v<float>;
}

// Block b of the result, which is four lanes, comes from rows[4 * b] + column.
template <class Tag>
hn::Vec<Tag> LoadBlocks(Tag tag, const float* const* rows, size_t column) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, rows[0] + column);
  } else {
    constexpr hn::Half<Tag> kHalf;
    return hn::Combine(tag, LoadBlocks(kHalf, rows + hn::MaxLanes(kHalf), column), LoadBlocks(kHalf, rows, column));
  }
}

template <class Tag>
void StoreBlocks(Tag tag, hn::Vec<Tag> blocks, float* const* rows, size_t column) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    hn::StoreU(blocks, tag, rows[0] + column);
  } else {
    constexpr hn::Half<Tag> kHalf;
    StoreBlocks(kHalf, hn::LowerHalf(kHalf, blocks), rows, column);
    StoreBlocks(kHalf, hn::UpperHalf(kHalf, blocks), rows + hn::MaxLanes(kHalf), column);
  }
}

// Transposes each 4 by 4 square that the same block of the four vectors makes.
void TransposeBlocks(Floats* x) {
  for (int round = 0; round < 2; ++round) {
    const Floats second = hn::InterleaveUpper(kFloats, x[0], x[2]);
    const Floats third = hn::InterleaveLower(kFloats, x[1], x[3]);
    x[0] = hn::InterleaveLower(kFloats, x[0], x[2]);
    x[3] = hn::InterleaveUpper(kFloats, x[1], x[3]);
    x[1] = second;
    x[2] = third;
  }
}

// Lane i of columns[j] becomes rows[i][j]. Returns the sum of each row.
Real RowsToLanes(const float* const* given, size_t count, Real* columns) {
  const float* rows[kWidth];  // A copy, since the compiler takes a vector's store to change any memory.
  std::copy_n(given, kWidth, rows);
  Floats sum = hn::Zero(kFloats);
  size_t column = 0;
  for (; column + 4 <= count; column += 4) {
    Floats x[4];
    for (int i = 0; i < 4; ++i) x[i] = LoadBlocks(kFloats, rows + i, column);
    TransposeBlocks(x);
    for (int i = 0; i < 4; ++i) columns[column + i].v = x[i];
    sum += (x[0] + x[1]) + (x[2] + x[3]);
  }
  for (; column < count; ++column) {
    float values[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) values[lane] = given[lane][column];
    sum += columns[column].v = hn::LoadU(kFloats, values);
  }
  return {sum};
}

void LanesToRows(const Real* columns, size_t count, float* const* rows) {
  size_t column = 0;
  for (; column + 4 <= count; column += 4) {
    Floats x[4];
    for (int i = 0; i < 4; ++i) x[i] = columns[column + i].v;
    TransposeBlocks(x);
    for (int i = 0; i < 4; ++i) StoreBlocks(kFloats, x[i], rows + i, column);
  }
  for (; column < count; ++column) {
    float values[kWidth];
    hn::StoreU(columns[column].v, kFloats, values);
    for (int lane = 0; lane < kWidth; ++lane) rows[lane][column] = values[lane];
  }
}

struct Complex {
  Real re;
  Real im;
};

Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(const Complex& a, FeatureTables::Root b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
// a - i b and a + i b.
Complex MinusITimes(const Complex& a, const Complex& b) { return {a.re + b.im, a.im - b.re}; }
Complex PlusITimes(const Complex& a, const Complex& b) { return {a.re - b.im, a.im + b.re}; }

// An FFT's data, in which real and imaginary parts alternate.
Complex Get(const Real* data, size_t i) { return {{data[2 * i].v}, {data[2 * i + 1].v}}; }
void Put(Real* data, size_t i, const Complex& value) {
  data[2 * i].v = value.re.v;
  data[2 * i + 1].v = value.im.v;
}

// One radix-4 pass of a decimation-in-frequency FFT of `size` values, over blocks of `span` values.
void Radix4Pass(Real* data, size_t size, size_t span, const std::vector<FeatureTables::Root>& all_roots) {
  const size_t gap = span / 4;
  const size_t root_step = all_roots.size() / span;
  const FeatureTables::Root* const roots = all_roots.data();
  const auto butterfly = [&](Real* x, const auto& turn) {
    const Complex even_sum = Get(x, 0) + Get(x, 2 * gap);
    const Complex even_difference = Get(x, 0) - Get(x, 2 * gap);
    const Complex odd_sum = Get(x, gap) + Get(x, 3 * gap);
    const Complex odd_difference = Get(x, gap) - Get(x, 3 * gap);
    Put(x, 0, even_sum + odd_sum);
    Put(x, gap, turn(MinusITimes(even_difference, odd_difference), 1));
    Put(x, 2 * gap, turn(even_sum - odd_sum, 2));
    Put(x, 3 * gap, turn(PlusITimes(even_difference, odd_difference), 3));
  };
  Real* const end = data + 2 * size;
  for (Real* x = data; x < end; x += 2 * span) butterfly(x, [](const Complex& value, size_t) { return value; });
  for (size_t j = 1; j < gap; ++j) {
    const FeatureTables::Root own[] = {{}, roots[j * root_step], roots[2 * j * root_step], roots[3 * j * root_step]};
    for (Real* x = data + 2 * j; x < end; x += 2 * span)
      butterfly(x, [&](const Complex& value, size_t k) { return value * own[k]; });
  }
}

// Like Radix4Pass, but for any radix. `scratch` holds `radix` complex values.
void AnyRadixPass(Real* data, size_t size, size_t span, const std::vector<FeatureTables::Root>& roots, size_t radix,
                  Real* scratch) {
  const size_t gap = span / radix;
  const size_t root_step = roots.size() / span;
  for (size_t block = 0; block < size; block += span) {
    for (size_t j = 0; j < gap; ++j) {
      Real* x = data + 2 * (block + j);
      for (size_t k = 0; k < radix; ++k) {
        Complex sum = Get(x, 0);
        for (size_t i = 1, turn = k; i < radix; ++i, turn += turn + k < radix ? k : k - radix)
          sum = sum + Get(x, i * gap) * roots[turn * gap * root_step];
        Put(scratch, k, sum * roots[k * j * root_step]);
      }
      for (size_t k = 0; k < radix; ++k) Put(x, k * gap, Get(scratch, k));
    }
  }
}

}  // namespace
}  // namespace timbre::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
