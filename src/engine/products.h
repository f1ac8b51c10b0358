#pragma once

#include "engine/convolution.h"

namespace timbre::engine {

// The output frames of one Winograd transform along time: 4 in fp32, 2 in bf16 (where 4 would magnify rounding errors),
// or 0 where Winograd is no faster. A Winograd convolution cannot fuse a formula on its input.
int WinogradOutputs(const op::Conv& conv, const Shape& input, Type operands);

// Makes the step that computes a convolution as tiled matrix products, with Timbre's own kernels.
Step OwnConvolutionStep(Convolution convolution, int winograd_outputs, BumpAllocator& allocator);

// Makes a convolution's step with oneDNN, which has kernels for AMX. This is the only entry point of a module that is
// loaded on demand, since oneDNN is slow to load.
extern "C" void TimbreOneDnnProducts(Convolution& convolution, Step& step);

}  // namespace timbre::engine
