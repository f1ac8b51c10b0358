#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "graph/executor.h"
#include "graph/safetensors.h"
#include "nnet/gpu_parts.h"

namespace timbre {

// The device and the arithmetic that ComputeOptions come to on this machine.
struct Placement {
  // Throws if the options ask for what is not there.
  explicit Placement(const ComputeOptions& options);

  // Copies. To a GPU they go from pinned memory on a stream of their own, and the host does not wait.
  at::Tensor ToDevice(const Tensor& tensor) const { return ToDevice(tensor.values, tensor.shape); }
  at::Tensor ToDevice(std::span<const float> values, at::IntArrayRef shape) const;
  at::Tensor ToDevice(const std::vector<int64_t>& values) const;
  at::Tensor BytesToDevice(std::span<const std::byte> bytes) const;

  std::string Describe() const;

  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  GpuParts own = GpuParts::FromEnvironment();
};

// Makes placements use the GPU for the rank of that number on its host: from `gpus`, or else from all that are
// visible, taken in turn. Does nothing if they would use the CPU.
void ChooseGpu(const ComputeOptions& options, const std::vector<int>& gpus, int rank_on_host);

Tensor ToHost(const at::Tensor& tensor);

// Calls `function`, turning LibTorch's errors, which carry a stack trace, into ours.
template <class Function>
auto WithTorchErrors(const Function& function) {
  try {
    return function();
  } catch (const c10::OutOfMemoryError&) {
    throw Error("the device is out of memory. Lower --batch-size");
  } catch (const c10::Error& error) {
    throw Error("LibTorch: {}", error.what_without_backtrace());
  }
}

}  // namespace timbre
