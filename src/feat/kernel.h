#pragma once

#include <span>

#include "base/cpu.h"
#include "feat/tables.h"
#include "table/matrix.h"

namespace timbre {

// The features of `samples`, which are at the options' rate and fill at least one frame. No dither is added.
// Every instruction set gives the same bits.
Matrix ComputeFrames(const FeatureTables& tables, std::span<const float> samples,
                     InstructionSet instructions = BestInstructionSet());

}  // namespace timbre
