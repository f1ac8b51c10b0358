#include "nnet/placement.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "base/cpu.h"
#include "dist/ranks.h"

namespace timbre {

namespace {

at::Tensor CopyTo(at::Device device, const at::Tensor& host) {
  if (device.is_cpu()) return host.clone();
  const c10::impl::VirtualGuardImpl streams(device.type());
  // A process uses one GPU.
  static const c10::Stream copier = streams.getStreamFromGlobalPool(device, /*isHighPriority=*/true);
  const c10::Stream user = streams.getStream(device);
  at::Tensor copy;
  {
    const c10::StreamGuard guard(copier);
    copy = host.pin_memory().to(device, host.scalar_type(), /*non_blocking=*/true);
  }
  c10::Event copied(device.type());
  copied.record(copier);
  copied.block(user);
  copy.record_stream(user);
  return copy;
}

at::Tensor CopyTo(at::Device device, const void* data, at::IntArrayRef shape, at::ScalarType type) {
  return CopyTo(device, at::from_blob(const_cast<void*>(data), shape, type));
}

}  // namespace

Placement::Placement(const ComputeOptions& options) {
  if (options.precision == Precision::kInt8)
    throw Error("--precision=int8 is only for extraction with a quantised model. Use fp32 or bf16");
  const bool use_gpu = options.device != Device::kCpu && at::accelerator::deviceCount() > 0;
  if (options.device == Device::kCuda && !use_gpu) {
    throw Error("--device=cuda, but {}", at::Context::hasCUDART()
                                             ? "no GPU is visible. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
                                             : "this build's LibTorch has no CUDA. See INSTALL");
  }
  if (use_gpu) {
    device = at::Device(*at::getAccelerator(), at::accelerator::getDeviceIndex());
    // So that fp32 means fp32, and a resumed run repeats.
    at::globalContext().setAllowTF32CuDNN(false);
    at::globalContext().setDeterministicCuDNN(true);
  }
  const bool has_bf16 = device.is_cuda() ? at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8()
                                         : ChosenInstructionSet() == InstructionSet::kAvx512Bf16;
  if (options.precision == Precision::kBf16 || (options.precision == Precision::kAuto && has_bf16))
    dtype = at::kBFloat16;
  if (options.precision == Precision::kFp16) dtype = at::kHalf;
}

at::Tensor Placement::ToDevice(std::span<const float> values, at::IntArrayRef shape) const {
  return CopyTo(device, values.data(), shape, at::kFloat);
}

at::Tensor Placement::ToDevice(const std::vector<int64_t>& values) const {
  return CopyTo(device, values.data(), {std::ssize(values)}, at::kLong);
}

at::Tensor Placement::NewHostTensor(at::IntArrayRef shape) const {
  return at::empty(shape, at::dtype(at::kFloat).pinned_memory(!device.is_cpu()));
}

at::Tensor Placement::HostToDevice(const at::Tensor& host) const {
  return device.is_cpu() ? host : CopyTo(device, host);
}

at::Tensor Placement::BytesToDevice(std::span<const std::byte> bytes) const {
  return CopyTo(device, bytes.data(), {std::ssize(bytes)}, at::kByte);
}

std::string Placement::Describe() const {
  const char* narrow = dtype == at::kHalf ? "fp16" : "bf16";
  return Format("{}, {}", device.str(), dtype == at::kFloat ? "fp32" : narrow);
}

bool ChooseGpu(const ComputeOptions& options, const std::vector<int>& gpus, int rank_on_host) {
  if (Placement(options).device.is_cpu()) {
    if (!gpus.empty()) throw Error("--gpus is given, but no GPU is visible or --device is cpu");
    if (options.device == Device::kAuto && at::Context::hasCUDART() && IsLaunched()) {
      throw Error(
          "this job has no GPU, and would train on the CPU. Ask the launcher for one, as with srun --gpus-per-task=1 "
          "or run_slurm.sh --gpu 1. To train on the CPU, give --device=cpu, or in a recipe's config train.device = "
          "cpu");
    }
    return false;
  }
  const int count = static_cast<uint8_t>(at::accelerator::deviceCount());
  const int gpu = gpus.empty() ? rank_on_host % count : gpus[rank_on_host % gpus.size()];
  if (gpu >= count) throw Error("--gpus names GPU {}, but {} are visible, numbered from 0", gpu, count);
  at::accelerator::setDeviceIndex(static_cast<c10::DeviceIndex>(gpu));
  return true;
}

Tensor ToHost(const at::Tensor& tensor) {
  const at::Tensor host = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  const float* values = host.const_data_ptr<float>();
  return {host.sizes().vec(), {values, values + host.numel()}};
}

}  // namespace timbre
