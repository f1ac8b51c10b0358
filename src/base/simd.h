// The vector layer. Code that needs SIMD types is written once with Highway, which compiles its file for each target:
//
//   #define HWY_TARGET_INCLUDE "feat/kernel.cc"
//   #include "base/simd.h"
//   ... the kernel, in namespace HWY_NAMESPACE ...
//   TIMBRE_FOR_INSTRUCTIONS(ChosenInstructionSet(), Kernel)(arguments);
//
// Such a file is compiled alone (src/CMakeLists.txt). Plain loops need only base/vectorize.h.
#ifndef TIMBRE_FOR_INSTRUCTIONS

#include "base/cpu.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TIMBRE_FOR_INSTRUCTIONS(instructions, name) \
  timbre::ForInstructions(instructions, &HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name))
// NOLINTEND(bugprone-macro-parentheses)

// Only Highway's headers are used. Its library has process-wide state, and FFmpeg may load another release of it.
#define HWY_HEADER_ONLY
#define HWY_IS_DEBUG_BUILD 0
#define HWY_DISABLE_PCLMUL_AES
#ifndef TIMBRE_MORE_TARGETS
#define TIMBRE_MORE_TARGETS 0
#endif
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS ~(HWY_SSE2 | HWY_AVX2 | HWY_AVX3 | TIMBRE_MORE_TARGETS)
#else
#define HWY_DISABLED_TARGETS ~HWY_NEON_WITHOUT_AES
#endif

namespace timbre {

// A target that was not compiled is null.
template <class Function>
Function* ForInstructions(InstructionSet instructions, Function* baseline, std::type_identity_t<Function*> avx2,
                          std::type_identity_t<Function*> avx512) {
  if (instructions >= InstructionSet::kAvx512 && avx512 != nullptr) return avx512;
  return instructions >= InstructionSet::kAvx2 && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace timbre

#endif

// Highway reads the including file, and with it these two lines, again for each target.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
