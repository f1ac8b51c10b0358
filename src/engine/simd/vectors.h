// Vector types, conversions and functions of one number. Like the other files in this folder, it has no guard:
// kernels.cc includes it once for each of Highway's targets.

HWY_BEFORE_NAMESPACE();
namespace timbre::engine::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<uint8_t> kBytes;
constexpr int kLanes = hn::MaxLanes(kFloats);
constexpr int64_t kVectorBytes = int64_t{4} * kLanes;
constexpr bool kMultipliesBf16 = HWY_TARGET == HWY_AVX3_ZEN4;
constexpr int kByteOffset = HWY_ARCH_ARM != 0 ? 128 : 0;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
using Bytes = hn::Vec<decltype(kBytes)>;

// A loop that is always unrolled, so that arrays which it indexes stay in registers.
template <int kCount, class Body>
HWY_INLINE void Unroll(Body body) {
#pragma GCC unroll 24
  for (int i = 0; i < kCount; ++i) body(i);
}

// Passed in place of a lane count for a full vector. Being a separate type, it keeps masks out of the main loops.
struct AllLanes {};

// Calls `body(first, lanes)` for each vector of channels.
template <int kWidth = kLanes, class Body>
HWY_INLINE void ForChannels(int64_t channels, Body body) {
  int64_t first = 0;
  for (; first + kWidth <= channels; first += kWidth) body(first, AllLanes{});
  if (first < channels) body(first, static_cast<int>(channels - first));
}

template <class Tag>
hn::Vec<Tag> Read(Tag tag, const void* from, AllLanes = {}) {
  return hn::LoadU(tag, static_cast<const hn::TFromD<Tag>*>(from));
}

template <class Tag>
hn::Vec<Tag> Read(Tag tag, const void* from, int lanes) {
  return hn::LoadN(tag, static_cast<const hn::TFromD<Tag>*>(from), lanes);
}

template <class Vec>
void Write(void* to, Vec value, AllLanes = {}) {
  hn::StoreU(value, hn::DFromV<Vec>(), static_cast<hn::TFromV<Vec>*>(to));
}

template <class Vec>
void Write(void* to, Vec value, int lanes) {
  hn::StoreN(value, hn::DFromV<Vec>(), static_cast<hn::TFromV<Vec>*>(to), lanes);
}

inline Floats Splat(float value) { return hn::Set(kFloats, value); }

// The four bytes at `word`, in every lane.
inline Floats SplatWord(const std::byte* word) {
  float value = 0;
  hwy::CopyBytes<4>(word, &value);
  return Splat(value);
}

// Both keep a NaN in `x`, so that an overflow reaches the output. On x86, Max and Min give their second operand then.
inline Floats AtLeast(Floats x, Floats floor) {
  return HWY_ARCH_X86 != 0 ? hn::Max(floor, x) : hn::IfThenElse(x < floor, floor, x);
}
inline Floats AtMost(Floats x, Floats ceiling) {
  return HWY_ARCH_X86 != 0 ? hn::Min(ceiling, x) : hn::IfThenElse(ceiling < x, ceiling, x);
}

template <class Count>
Floats ReadBf16(const std::byte* from, Count lanes) {
  const auto halves = Read(hn::Rebind<uint16_t, decltype(kFloats)>(), from, lanes);
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kInts, halves)));
}

inline auto ToBf16(Floats x) {
  return hn::BitCast(hn::Rebind<uint16_t, decltype(kFloats)>(),
                     hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, decltype(kFloats)>(), x));
}

// Converts between a kU8 value and its stored form, in either direction.
template <class Vec>
Vec ToggleOffset(Vec bytes) {
  return kByteOffset == 0 ? bytes : hn::Xor(bytes, hn::Set(hn::DFromV<Vec>(), kByteOffset));
}

// Adding this constant rounds a float to an integer, which is left in the low bits.
constexpr float kRounder = 0x1.8p23F;

inline auto ToU8(Floats x) {
  const Floats rounded = hn::Min(hn::Max(x, Splat(0)), Splat(255)) + Splat(kRounder);
  return ToggleOffset(
      hn::TruncateTo(hn::Rebind<uint8_t, decltype(kFloats)>(), hn::BitCast(hn::ScalableTag<uint32_t>(), rounded)));
}

// The polynomial with these coefficients, the constant one first.
template <class... More>
Floats Polynomial(Floats x, float constant, More... more) {
  if constexpr (sizeof...(more) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, more...), x, Splat(constant));
  }
}

// Computes e^x as 2^n e^r with |r| <= ln(2) / 2, and e^r by Taylor's series. The relative error is below 3e-7.
inline Floats Exp(Floats x) {
  x = AtMost(AtLeast(x, Splat(-80)), Splat(80));
  const Floats rounded = hn::MulAdd(x, Splat(1.44269504F), Splat(kRounder));
  const Floats n = rounded - Splat(kRounder);
  const Floats r = hn::MulAdd(n, Splat(2.12194440e-4F), hn::NegMulAdd(n, Splat(0.693359375F), x));
  const Ints power = hn::ShiftLeft<23>(hn::BitCast(kInts, rounded) + hn::Set(kInts, 127));
  return Polynomial(r, 1.0F, 1.0F, 0.5F, 1 / 6.0F, 1 / 24.0F, 1 / 120.0F, 1 / 720.0F) * hn::BitCast(kFloats, power);
}

inline Floats Sigmoid(Floats x) { return Splat(1) / (Splat(1) + Exp(hn::Neg(x))); }
inline Floats Tanh(Floats x) { return hn::MulSub(Splat(2), Sigmoid(x + x), Splat(1)); }

// Uses erfc from Abramowitz and Stegun, 7.1.26, whose error is below 1.5e-7.
inline Floats Gelu(Floats x) {
  const Floats z = hn::Abs(x) * Splat(0.70710678F);
  const Floats t = Splat(1) / Polynomial(z, 1.0F, 0.3275911F);
  const Floats series = Polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F);
  const Floats tail = Splat(0.5F) * t * series * Exp(hn::Neg(z * z));
  return x * hn::IfThenElse(x < Splat(0), tail, Splat(1) - tail);
}

}  // namespace
}  // namespace timbre::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
