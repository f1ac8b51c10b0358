// Queries about the CPU and this process's memory, and malloc tuning.
#pragma once

#include <cstdint>
#include <vector>

namespace timbre {

// The baseline is SSE2 on x86-64 and NEON on Arm. Sets of one vector width are adjacent, the narrowest first.
enum class InstructionSet { kBaseline, kNeonDot, kAvx2, kAvx2Vnni, kAvx512, kAvx512Vnni, kAvx512Bf16 };

// Its name in TIMBRE_INSTRUCTIONS.
const char* NameOf(InstructionSet instructions);

// The sets that this processor runs, the fastest first.
std::vector<InstructionSet> UsableInstructionSets();

// The fastest set, or the one that the variable TIMBRE_INSTRUCTIONS names. Throws if the processor cannot run that.
InstructionSet ChosenInstructionSet();

bool CpuHasAmx();

// The number of cores in this process's affinity mask.
int AvailableCores();

// The peak resident set size of this process.
int64_t PeakMemoryBytes();

// Makes malloc keep freed memory. A network frees and reallocates the same large blocks at every step, and by default
// each block is faulted in again page by page.
void KeepFreedMemory();

// Also asks for huge pages for the next `bytes` that are allocated, for a short-lived tool that loads a model.
void KeepFreedMemory(int64_t bytes);

}  // namespace timbre
