// Large fp32 products by one step of Strassen's algorithm, which saves an eighth of the multiplications. Its weights
// take 7/4 of the memory.
#pragma once

#include "engine/convolution.h"

namespace timbre::engine {

// Whether the saving outweighs the additions.
bool SuitsStrassen(const op::Conv& conv, const Shape& input);

// Frames are paired, from the first that the step is asked for.
Step StrassenStep(Convolution convolution, BumpAllocator& allocator);

}  // namespace timbre::engine
