#include "engine/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels.cc"
#define TIMBRE_MORE_TARGETS HWY_AVX3_ZEN4
// clang-format off: each of these builds on those before it.
#include "base/simd.h"
#include "engine/simd/vectors.h"
#include "engine/simd/pointwise.h"
#include "engine/simd/multiply.h"
#include "engine/simd/transforms.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace timbre::engine::HWY_NAMESPACE {
namespace {

template <InstructionSet kInstructions, ByteProducts kByteProducts>
constexpr Kernels kKernels = {.instructions = kInstructions,
                              .lanes = kLanes,
                              .max_vectors = kMaxVectors,
                              .multiplies_bf16 = kMultipliesBf16,
                              .byte_products = kByteProducts,
                              .byte_offset = kByteOffset,
                              .product = ProductOf<kByteProducts>,
                              .depthwise_product = KernelOfSize<Dot::kDepthwise>,
                              .row_product = Multiply<Dot::kF32, 1, kRowVectors>,
                              .map = Map,
                              .reduce = Reduce,
                              .standardize = Standardize,
                              .lstm_cell = LstmCell,
                              .to_components = ToComponents,
                              .from_components = FromComponents};

const Kernels& KernelsOfTarget([[maybe_unused]] InstructionSet instructions) {
  using enum InstructionSet;
  using enum ByteProducts;
#if HWY_TARGET == HWY_AVX3_ZEN4
  return kKernels<kAvx512Bf16, kExact>;
#elif HWY_TARGET == HWY_AVX3
  return instructions == kAvx512 ? kKernels<kAvx512, kShortSums> : kKernels<kAvx512Vnni, kExact>;
#elif HWY_TARGET == HWY_AVX2
  return instructions == kAvx2Vnni ? kKernels<kAvx2Vnni, kExact> : kKernels<kAvx2, kShortSums>;
#elif HWY_ARCH_ARM
  return instructions == kNeonDot ? kKernels<kNeonDot, kExact> : kKernels<kBaseline, kNone>;
#else
  return kKernels<kBaseline, kNone>;
#endif
}

}  // namespace
}  // namespace timbre::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace timbre::engine {

const Kernels& KernelsFor(InstructionSet instructions) {
#if HWY_TARGETS & HWY_AVX3_ZEN4
  if (instructions == InstructionSet::kAvx512Bf16) return N_AVX3_ZEN4::KernelsOfTarget(instructions);
#endif
  return TIMBRE_FOR_INSTRUCTIONS(instructions, KernelsOfTarget)(instructions);
}

}  // namespace timbre::engine
#endif
