// Queries about the CPU and this process's memory, and malloc tuning.
#pragma once

#include <cstdint>

namespace timbre {

enum class InstructionSet { kBaseline, kAvx2, kAvx512 };

InstructionSet BestInstructionSet();

// Whether the processor multiplies bfloat16 in hardware.
bool CpuHasBf16();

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
