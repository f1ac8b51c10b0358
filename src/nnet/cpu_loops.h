// Helpers for the fused CPU kernels, which are plain loops over channels that the compiler vectorises once for each
// instruction set.
#pragma once

#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>

#include <bit>
#include <cstdint>

#include "base/vectorize.h"

namespace timbre {

// Values are stored as fp32, or as bf16 in a uint16_t. Arithmetic is in fp32.
inline float Load(const float* values, int64_t i) { return values[i]; }
inline void Store(float* values, int64_t i, float value) { values[i] = value; }
inline float Load(const uint16_t* bf16, int64_t i) { return std::bit_cast<float>(uint32_t{bf16[i]} << 16); }
inline void Store(uint16_t* bf16, int64_t i, float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  bf16[i] = static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);  // Rounds to nearest even.
}

// Calls `function` with a value of the type that `tensor` is stored as.
template <class Function>
void WithStorage(const at::Tensor& tensor, const Function& function) {
  if (tensor.scalar_type() == at::kFloat) return function(float{});
  function(uint16_t{});
}

// Calls `function` with `flag` as a compile-time constant.
template <class Function>
void WithFlag(bool flag, const Function& function) {
  if (flag) return function(std::true_type());
  function(std::false_type());
}

// Returns null for an undefined tensor.
template <class Stored>
Stored* Data(const at::Tensor& tensor) {
  return tensor.defined() ? static_cast<Stored*>(tensor.data_ptr()) : nullptr;
}

// [batch, channels, frequency, time], with the channels of each position next to one another in memory.
inline at::Tensor Dense(const at::Tensor& x) { return x.defined() ? x.contiguous(at::MemoryFormat::ChannelsLast) : x; }

// Calls body(0) to body(count - 1) on LibTorch's threads. A TensorIterator reaches them without linking to OpenMP.
template <class Body>
void ParallelFor(int64_t count, const Body& body) {
  const at::Tensor numbers = at::arange(count, at::kLong);
  const auto run = [&](char** data, const int64_t*, int64_t size, int64_t) {
    const int64_t first = *reinterpret_cast<const int64_t*>(data[0]);
    for (int64_t i = first; i < first + size; ++i) Vectorized([&] { body(i); });
  };
  at::TensorIteratorConfig().add_const_input(numbers).build().for_each(run, /*grain_size=*/1);
}

}  // namespace timbre
