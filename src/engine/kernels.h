// The SIMD kernels that do all of the engine's arithmetic, as a table of functions for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/cpu.h"
#include "engine/memory.h"

namespace timbre::engine {

// Storage types. Pointwise arithmetic is always in fp32, and can write kU8 (rounded and saturated) but not read it.
enum class Type : uint8_t { kF32, kBf16, kU8 };

constexpr int64_t SizeOf(Type type) { return type == Type::kF32 ? 4 : type == Type::kBf16 ? 2 : 1; }

// Rows of channels. A stride of 0 repeats one row.
struct Rows {
  std::byte* data = nullptr;
  int64_t stride = 0;  // In bytes.
  Type type = Type::kF32;
  bool one_channel = false;  // Whether each row has a single channel, which is broadcast.
};

enum class Activation : uint8_t { kNone, kClamp, kSigmoid, kTanh, kSilu, kGelu, kGeluTanh, kLeakyRelu, kAbs, kExp };

// activation((x * scale + shift) * factor + addend) * last_scale + last_shift, skipping the terms that are null. A
// scale always comes with its shift, and both have a value for each channel.
struct Pointwise {
  const float* scale = nullptr;
  const float* shift = nullptr;
  Rows factor;
  Rows addend;
  Activation activation = Activation::kNone;
  float ceiling = 0;  // The upper limit of kClamp, whose lower limit is 0.
  const float* last_scale = nullptr;
  const float* last_shift = nullptr;
};

// What becomes of a product's sums, a block of rows at a time: they go through `function` into `out`.
struct Epilogue {
  Rows out;
  int64_t channels = 0;
  Pointwise function;
  // From one block to the next: bytes, or for the shift, floats.
  int64_t out_step = 0;
  int64_t factor_step = 0;
  int64_t addend_step = 0;
  int64_t shift_step = 0;

  // Fetches the memory that so many rows will touch, to be there when their sums are.
  [[gnu::always_inline]] void Prefetch(int64_t count) const {
    for (const Rows* rows : {&out, &function.addend}) {
      for (int64_t at = 0; rows->data != nullptr && at < channels * SizeOf(rows->type); at += kCacheLine) {
        for (int64_t row = 0; row < count; ++row) __builtin_prefetch(rows->data + row * rows->stride + at);
      }
    }
  }

  void Advance() {
    out.data += out_step;
    function.factor.data += factor_step;
    function.addend.data += addend_step;
    function.shift += shift_step;
  }
};

enum class Reduction : uint8_t { kSum, kSumOfSquares, kMax };

// The most rows in a block of a Product.
inline constexpr int kBlockRows = 6;

// The most channels in a panel.
inline constexpr int kWidestPanel = 64;

// The vectors in a panel for one row alone, which needs that many sums to hide the latency of each addition.
inline constexpr int kRowVectors = 8;

// The products of blocks of a few input rows and a panel of weights. A word is four bytes: one fp32, two bf16 or four
// 8-bit numbers. Each tap in time reads some runs of adjacent words. The weights are [tap][run][word][vectors * lanes].
struct Product {
  const std::byte* input = nullptr;
  int64_t row_stride = 0;
  const std::byte* weights = nullptr;
  int taps = 1;
  int64_t tap_stride = 0;
  int64_t weight_tap_stride = 0;
  int runs = 1;
  int64_t run_stride = 0;
  int64_t words = 0;
  int64_t blocks = 1;
  int64_t input_step = 0;  // Bytes from one block to the next.
  int64_t weight_step = 0;
  // Memory to fetch into the cache meanwhile, `prefetch_step` bytes for each word of each block.
  const std::byte* prefetch = nullptr;
  int64_t prefetch_step = 0;
  // The sums go through the epilogue, which is advanced, or if that is null, to [block][kBlockRows][vectors * lanes].
  Epilogue* epilogue = nullptr;
  float* sums = nullptr;
};

using ProductKernel = void (*)(const Product&);

// Fast algorithms, which turn a group of frames into components, multiply each by weights of its own, and combine the
// products into the group's outputs. Winograd's F(n, 3) has n + 2 components for n frames of a convolution with three
// taps (Lavin and Gray 2016).
enum class Transform : uint8_t { kNone, kWinograd2, kWinograd4 };

constexpr int FramesOf(Transform transform) {
  return transform == Transform::kNone ? 1 : transform == Transform::kWinograd4 ? 4 : 2;
}
constexpr int ComponentsOf(Transform transform) { return FramesOf(transform) + 2; }

// The products of a block of groups, [component][kBlockRows][width].
struct ComponentSums {
  Transform transform;
  const float* sums;
  int64_t frames;
  int64_t width;
  const float* odd_offsets;  // If not null, kWinograd2 adds these to the second frame of each group.
};

// How 8-bit numbers are multiplied.
enum class ByteProducts : uint8_t {
  kNone,
  kExact,
  // The products of bytes 0 and 1 of two adjacent words are summed in 16 bits, and so are those of bytes 2 and 3. The
  // four weights of such a sum must be small enough for that (kLargestShortSum), and a run has an even number of words.
  kShortSums,
};

// The most that the positive weights of one 16-bit sum may add up to, and so the negative ones.
inline constexpr int kLargestShortSum = INT16_MAX / UINT8_MAX;

struct Kernels {
  InstructionSet instructions;
  int lanes;
  int max_vectors;
  bool multiplies_bf16;
  ByteProducts byte_products;
  // A kU8 value is stored less this: 128 where the dot product takes only signed bytes.
  int byte_offset;

  // Null if the instruction set does not multiply that type.
  ProductKernel (*product)(Type operands, int rows, int vectors);
  // The fp32 product for a depthwise convolution, where each lane reads its own input word. A run is one word.
  ProductKernel (*depthwise_product)(int rows, int vectors);
  // The fp32 product of one row and a panel of kRowVectors.
  ProductKernel row_product;

  void (*map)(const Rows& in, const Rows& out, int64_t rows, int64_t channels, const Pointwise& function);
  // Reduces the rows into `totals`, first subtracting `centre` and multiplying by `weights` unless those are null.
  void (*reduce)(Reduction kind, const Rows& in, const Rows& weights, const float* centre, int64_t rows,
                 int64_t channels, float* totals);
  // Gives one row a mean of 0 and a variance of 1.
  void (*standardize)(float* row, int64_t channels, float epsilon);
  // One frame of an LSTM. The gates are the sums of `from_input` and `from_state`, each in PyTorch's order.
  void (*lstm_cell)(const float* from_input, const float* from_state, int64_t hidden, float* cell, float* state);

  // Transforms the input rows of one group into the rows of `out`. Components of kU8 values are halved so that they
  // fit 8 bits, and differences have 128 added.
  void (*to_components)(Transform transform, const std::byte* const* rows, Type type, const Rows& out,
                        int64_t channels);
  // Does not advance the epilogue.
  void (*from_components)(const ComponentSums& sums, const Epilogue& epilogue);
};

// The fp32 product of any number of rows and a panel of the most vectors. It sets the blocks of `product`.
inline void MultiplyRows(const Kernels& kernels, Product product, int64_t rows) {
  product.blocks = rows / kBlockRows;
  product.input_step = kBlockRows * product.row_stride;
  kernels.product(Type::kF32, kBlockRows, kernels.max_vectors)(product);
  if (rows % kBlockRows == 0) return;
  product.input += product.blocks * product.input_step;
  if (product.sums != nullptr) product.sums += product.blocks * kBlockRows * kernels.max_vectors * kernels.lanes;
  product.blocks = 1;
  kernels.product(Type::kF32, static_cast<int>(rows % kBlockRows), kernels.max_vectors)(product);
}

// `instructions` must be usable on this processor.
const Kernels& KernelsFor(InstructionSet instructions);

inline const Kernels& ChosenKernels() { return KernelsFor(ChosenInstructionSet()); }

}  // namespace timbre::engine
