#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "graph/executor.h"
#include "graph/safetensors.h"

namespace timbre {

// The device and the arithmetic that ComputeOptions come to on this machine.
struct Placement {
  // Throws if the options ask for what is not there.
  explicit Placement(const ComputeOptions& options);

  // Copies, in fp32.
  at::Tensor ToDevice(const Tensor& tensor) const { return ToDevice(tensor.values, tensor.shape); }
  at::Tensor ToDevice(std::span<const float> values, at::IntArrayRef shape) const;
  at::Tensor ToDevice(const std::vector<int64_t>& values) const;

  std::string Describe() const;

  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
};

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
