#pragma once

#include <cuda_runtime_api.h>

#include "nnet/any_kernel.h"

namespace timbre {

cudaError_t LaunchOnGpu(const AnyKernel& kernel, cudaStream_t stream);

}  // namespace timbre
