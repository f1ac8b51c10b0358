#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <memory>
#include <vector>

#include "dist/transport.h"
#include "nnet/any_kernel.h"

namespace timbre {

// Device work beyond LibTorch's operators: custom kernels, CUDA graphs and NCCL. The GPU version is in the CUDA module.
// The CPU version emulates it slowly, so that its callers can be tested without a GPU.
class Accelerator {
 public:
  using Pass = std::function<void()>;

  // Throws if this build does not support the device.
  static Accelerator& For(c10::Device device);
  static bool IsBuiltForGpus();

  virtual ~Accelerator() = default;

  virtual void Launch(const AnyKernel& kernel) = 0;
  // Runs the passes in order, perhaps several times, and returns functions that replay each on the same memory.
  virtual std::vector<Pass> Record(const std::vector<Pass>& passes) = 0;
  // An all-reduce in device memory, or null if the transport's all-reduce must be used instead.
  virtual std::unique_ptr<AllReducer> NewAllReducer(Transport& transport) = 0;
};

}  // namespace timbre
