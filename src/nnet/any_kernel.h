#pragma once

#include <variant>

#include "nnet/feature_kernels.h"
#include "nnet/network_kernels.h"

namespace timbre {

// Every custom GPU kernel that an Accelerator can launch.
using AnyKernel = std::variant<PoolingKernel, MarginLossKernel, AugmentKernel, FilterBankKernel, FinishChunkKernel>;

}  // namespace timbre
