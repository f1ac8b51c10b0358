#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "graph/executor.h"
#include "graph/safetensors.h"
#include "nnet/gpu_parts.h"

namespace timbre {

// The device and precision that ComputeOptions resolve to on this machine.
struct Placement {
  // Throws if the requested device or precision is not available.
  explicit Placement(const ComputeOptions& options);

  // Each returns a copy. Copies to a GPU are asynchronous, from pinned memory on a separate stream.
  at::Tensor ToDevice(const Tensor& tensor) const { return ToDevice(tensor.values, tensor.shape); }
  at::Tensor ToDevice(std::span<const float> values, at::IntArrayRef shape) const;
  at::Tensor ToDevice(const std::vector<int64_t>& values) const;
  at::Tensor BytesToDevice(std::span<const std::byte> bytes) const;
  // Host memory to fill, which HostToDevice then sends without a further copy.
  at::Tensor NewHostTensor(at::IntArrayRef shape) const;
  at::Tensor HostToDevice(const at::Tensor& host) const;

  std::string Describe() const;

  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  GpuParts own = GpuParts::FromEnvironment();
};

// Selects this process's GPU: the ranks of a host are assigned round robin to `gpus`, or if that is empty to all
// visible GPUs. Returns false if the options resolve to the CPU. A build for GPUs does that under a launcher only if
// it was told to, and otherwise throws.
bool ChooseGpu(const ComputeOptions& options, const std::vector<int>& gpus, int rank_on_host);

Tensor ToHost(const at::Tensor& tensor);

// Calls `function`, turning LibTorch's errors, which carry a stack trace, into an Error without one.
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
