#pragma once

#include "engine/convolution.h"

namespace timbre::engine {

// The fastest Transform for a convolution: Winograd's F(4, 3) in fp32, and F(2, 3) in bf16 and int8, where F(4, 3)
// would magnify rounding errors too much. Only in int8 can such a convolution fuse a formula on its input.
Transform BestTransform(const op::Conv& conv, const Shape& input, Type operands);

// Makes the step that computes a convolution as tiled matrix products, with Timbre's own kernels.
Step OwnConvolutionStep(Convolution convolution, BumpAllocator& allocator);

// Makes a convolution's step with oneDNN, which has kernels for AMX. This is the only entry point of a module that is
// loaded on demand, since oneDNN is slow to load.
extern "C" void TimbreOneDnnProducts(Convolution& convolution, Step& step);

}  // namespace timbre::engine
