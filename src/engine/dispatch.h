#pragma once

#include <vector>

#include "engine/kernels.h"

namespace timbre::engine {

// The builds of the kernels, one for each instruction set, that this processor can run. The fastest comes first.
std::vector<const Kernels*> UsableKernels();

// The fastest kernels, or those that the variable TIMBRE_INSTRUCTIONS names. Throws if the processor cannot run them.
const Kernels& ChosenKernels();

bool CpuHasAmx();

}  // namespace timbre::engine
