#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <memory>
#include <vector>

#include "dist/transport.h"
#include "nnet/any_kernel.h"

namespace timbre {

// What we do on a device beyond LibTorch's operators. A GPU's is in the CUDA library. The CPU's does the same slowly,
// so that all around it can be tested anywhere.
class Accelerator {
 public:
  using Pass = std::function<void()>;

  // Throws if this build has none for the device.
  static Accelerator& For(c10::Device device);
  static bool IsBuiltForGpus();

  virtual ~Accelerator() = default;

  virtual void Launch(const AnyKernel& kernel) = 0;
  // Runs the passes in order, perhaps several times, and returns calls that repeat each on the same memory.
  virtual std::vector<Pass> Record(const std::vector<Pass>& passes) = 0;
  // For the device's own memory; null if the transport's sums must serve.
  virtual std::unique_ptr<Adder> NewAdder(Transport& transport) = 0;
};

}  // namespace timbre
