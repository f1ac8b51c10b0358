#include "base/cpu.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include <array>
#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

const char* NameOf(InstructionSet instructions) {
  constexpr std::array kNames = {"baseline", "neon-dot", "avx2", "avx2-vnni", "avx512", "avx512-vnni", "avx512-bf16"};
  return kNames[static_cast<int>(instructions)];
}

std::vector<InstructionSet> UsableInstructionSets() {
  std::vector<InstructionSet> usable;
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) {
    // Highway's target for bf16 also takes the instructions that came with Ice Lake.
    if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vbmi2"))
      usable.push_back(InstructionSet::kAvx512Bf16);
    if (__builtin_cpu_supports("avx512vnni")) usable.push_back(InstructionSet::kAvx512Vnni);
    usable.push_back(InstructionSet::kAvx512);
  }
  if (__builtin_cpu_supports("x86-64-v3")) {
    if (__builtin_cpu_supports("avxvnni")) usable.push_back(InstructionSet::kAvx2Vnni);
    usable.push_back(InstructionSet::kAvx2);
  }
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) usable.push_back(InstructionSet::kNeonDot);
#endif
  usable.push_back(InstructionSet::kBaseline);
  return usable;
}

InstructionSet ChosenInstructionSet() {
  static const InstructionSet chosen = [] {
    const char* wanted = std::getenv("TIMBRE_INSTRUCTIONS");
    std::vector<std::string> names;
    for (const InstructionSet instructions : UsableInstructionSets()) {
      if (wanted == nullptr || *wanted == '\0' || Lowercase(wanted) == NameOf(instructions)) return instructions;
      names.emplace_back(NameOf(instructions));
    }
    throw Error("TIMBRE_INSTRUCTIONS is {}, but this processor has only {}", Quote(wanted), Join(names));
  }();
  return chosen;
}

bool CpuHasAmx() {
#ifdef __x86_64__
  return __builtin_cpu_supports("amx-bf16") && __builtin_cpu_supports("amx-int8");
#else
  return false;
#endif
}

int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int64_t PeakMemoryBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

void KeepFreedMemory(int64_t bytes) {
  KeepFreedMemory();
  auto* const block = static_cast<char*>(malloc(bytes));
  if (block == nullptr) return;
  const int64_t into_page = static_cast<int64_t>(reinterpret_cast<uintptr_t>(block) % getpagesize());
  madvise(block - into_page, bytes, MADV_HUGEPAGE);
  free(block);
}

}  // namespace timbre
