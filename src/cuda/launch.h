#pragma once

#include <cuda_runtime_api.h>

#include "nnet/any_kernel.h"

namespace timbre {

// Queues `kernel` on `stream`, without waiting for it to finish.
cudaError_t LaunchOnGpu(const AnyKernel& kernel, cudaStream_t stream);

}  // namespace timbre
