#pragma once

#include <span>

#include "base/cpu.h"
#include "feat/tables.h"
#include "table/matrix.h"

namespace timbre {

// Computes features with SIMD. `samples` must be at the options' rate and fill at least one frame. No dither is added.
// Every instruction set gives bit-identical results.
Matrix ComputeFrames(const FeatureTables& tables, std::span<const float> samples,
                     InstructionSet instructions = ChosenInstructionSet());

}  // namespace timbre
