// SIMD types and maths for the widest vector that the compiler's flags allow. Only for kernels.cc: nothing here may be
// shared between instruction sets, hence the unnamed namespace and no use of the standard library's templates.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "engine/kernels.h"

namespace timbre::engine {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Floats [[gnu::vector_size(4 * kLanes)]] = float;
using Ints [[gnu::vector_size(4 * kLanes)]] = int32_t;
using Words [[gnu::vector_size(4 * kLanes)]] = uint32_t;
using Halves [[gnu::vector_size(2 * kLanes)]] = uint16_t;
using Bytes [[gnu::vector_size(kLanes)]] = uint8_t;

// Passed in place of a lane count for a full vector. Being a separate type, it keeps masks out of the main loops.
struct AllLanes {};

template <class T>
T Read(const void* from, AllLanes = {}) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void Write(void* to, T value, AllLanes = {}) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
T Read(const void* from, int lanes) {
#ifdef __AVX512F__
  const __mmask16 mask = (1U << lanes) - 1;
  if constexpr (sizeof(T) == sizeof(Floats)) {
    return T(_mm512_maskz_loadu_ps(mask, from));
  } else {
    return T(_mm256_maskz_loadu_epi16(mask, from));
  }
#else
  T value{};
  __builtin_memcpy(&value, from, sizeof value / kLanes * lanes);
  return value;
#endif
}

template <class T>
void Write(void* to, T value, int lanes) {
#ifdef __AVX512F__
  const __mmask16 mask = (1U << lanes) - 1;
  if constexpr (sizeof(T) == sizeof(Floats)) {
    _mm512_mask_storeu_ps(to, mask, __m512(value));
  } else if constexpr (sizeof(T) == sizeof(Halves)) {
    _mm256_mask_storeu_epi16(to, mask, __m256i(value));
  } else {
    _mm_mask_storeu_epi8(to, mask, __m128i(value));
  }
#else
  __builtin_memcpy(to, &value, sizeof value / kLanes * lanes);
#endif
}

// Subtracting zero is the broadcast that keeps the sign of zero, and so costs nothing.
inline Floats Splat(float value) { return value - Floats{}; }
inline Words Splat(uint32_t value) { return value - Words{}; }

// Both keep a NaN in `x`, so that an overflow reaches the output.
inline Floats AtLeast(Floats x, Floats floor) { return floor > x ? floor : x; }
inline Floats AtMost(Floats x, Floats ceiling) { return ceiling < x ? ceiling : x; }

inline Floats FromBf16(Halves x) {
#if defined(__AVX512F__)
  return Floats(Words(_mm512_maskz_cvtepu16_epi32(0xffff, __m256i(x))) << 16);
#elif defined(__AVX2__)
  return Floats(Words(_mm256_cvtepu16_epi32(__m128i(x))) << 16);
#else
  return Floats(__builtin_convertvector(x, Words) << 16);
#endif
}

inline Halves ToBf16(Floats x) {
#ifdef __AVX512BF16__
  return Halves(_mm512_cvtneps_pbh(x));
#else
  return __builtin_convertvector((Words(x) + 0x7fff + (Words(x) >> 16 & 1)) >> 16, Halves);
#endif
}

// Adding this constant rounds a float to an integer, which is left in the low bits.
constexpr float kRounder = 0x1.8p23F;

inline Bytes ToU8(Floats x) {
#ifdef __AVX512F__
  const __m512i whole = _mm512_maskz_cvtps_epi32(0xffff, AtMost(x, Splat(255.0F)));
  return Bytes(_mm512_maskz_cvtepi32_epi8(0xffff, _mm512_maskz_max_epi32(0xffff, whole, __m512i{})));
#else
  const auto whole = Words(AtMost(AtLeast(x, Floats{}), Splat(255.0F)) + kRounder);
  return __builtin_convertvector(__builtin_convertvector(whole, Halves), Bytes);
#endif
}

// Computes e^x as 2^n e^r with |r| <= ln(2) / 2, and e^r by Taylor's series. The relative error is below 3e-7.
inline Floats Exp(Floats x) {
  x = AtMost(AtLeast(x, Splat(-80.0F)), Splat(80.0F));
  const Floats rounded = x * 1.44269504F + kRounder;
  const Floats n = rounded - kRounder;
  const Floats r = x - n * 0.693359375F + n * 2.12194440e-4F;
  const Floats tail = 1 / 6.0F + r * (1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F)));
  return (1 + r * (1 + r * (0.5F + r * tail))) * Floats((Words(rounded) + 127) << 23);
}

inline Floats Sigmoid(Floats x) { return 1 / (1 + Exp(-x)); }

// Uses erfc from Abramowitz and Stegun, 7.1.26, whose error is below 1.5e-7.
inline Floats Gelu(Floats x) {
  const Floats z = (x < 0 ? -x : x) * 0.70710678F;
  const Floats t = 1 / (1 + 0.3275911F * z);
  const Floats series =
      0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F)));
  const Floats tail = 0.5F * t * series * Exp(-z * z);
  return x * (x < 0 ? tail : 1 - tail);
}

// Adds to each lane the dot product of that lane's words. For kU8, `weights` are signed and `sum` holds integers.
template <Type kType>
Floats AddProducts(Floats sum, Words input, Words weights) {
#ifdef __AVX512BF16__
  if constexpr (kType == Type::kBf16) return _mm512_dpbf16_ps(sum, __m512bh(weights), __m512bh(input));
#endif
  // VNNI uses inline assembly, since GCC copies the sum around its intrinsics and runs out of registers.
#if defined(__AVX512VNNI__)
  if constexpr (kType == Type::kU8) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(input), "v"(weights));
    return sum;
  }
#elif defined(__AVXVNNI__)
  if constexpr (kType == Type::kU8) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(input), "x"(weights));
    return sum;
  }
#endif
  return sum + Floats(input) * Floats(weights);
}

}  // namespace
}  // namespace timbre::engine
