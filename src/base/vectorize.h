// Plain loops, which the compiler vectorises once for each vector width. base/simd.h is for code with SIMD types.
#pragma once

#include "base/cpu.h"

namespace timbre {

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx512f,avx512bw,avx512vl,fma"), gnu::flatten]] auto RunWithAvx512(const Body& body) {
  return body();
}

template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] auto RunWithAvx2(const Body& body) {
  return body();
}
#endif

// Calls `body`, which is inlined with all that it calls, with the widest vectors of the chosen instruction set.
template <class Body>
auto Vectorized(const Body& body) {
#ifdef __x86_64__
  const InstructionSet instructions = ChosenInstructionSet();
  if (instructions >= InstructionSet::kAvx512) return RunWithAvx512(body);
  if (instructions >= InstructionSet::kAvx2) return RunWithAvx2(body);
#endif
  return body();
}

}  // namespace timbre
