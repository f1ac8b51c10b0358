// A stand-in for a GPU, on LibTorch's PrivateUse1 device. Loaded with LD_PRELOAD, it is what --device=cuda then finds.
// It computes on the CPU, and fails as a GPU would if an operator is given tensors of both devices, or if the host
// reads its memory directly.
#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <cstdlib>
#include <cstring>

namespace {

constexpr auto kType = c10::DeviceType::PrivateUse1;
c10::Device TheDevice() { return {kType, 0}; }

// Turns a host address into one that faults, and back. The emulation of our own GPU kernels needs real addresses.
void* Toggled(const void* address) {
  static const uintptr_t mark = std::getenv("TIMBRE_GPU_PARTS") == nullptr ? uintptr_t{1} << 54 : 0;
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(address) ^ mark);
}

// Fresh memory holds NaN, so that reading it before writing shows.
struct DeviceAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* const memory = std::memset(c10::alloc_cpu(bytes + 1), 0xff, bytes);
    return {Toggled(memory), memory, c10::free_cpu, TheDevice()};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(Toggled(to), Toggled(from), bytes);
  }
} allocator;

// All work is done at once, so there is one stream and events are always over.
struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kType; }
  c10::Device exchangeDevice(c10::Device) const override { return TheDevice(); }
  c10::Device getDevice() const override { return TheDevice(); }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Stream getStream(c10::Device) const override { return c10::Stream(c10::Stream::DEFAULT, TheDevice()); }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeStream(const c10::Stream&) const override {}
};
C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override {
    return at::detail::getDefaultCPUGenerator();
  }
  c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

at::Tensor OnHost(const at::Tensor& x) {
  if (x.is_cpu()) return x;
  if (x.numel() == 0) return at::empty(x.sizes(), x.options().device(at::kCPU));
  return at::from_blob(Toggled(x.const_data_ptr()), x.sizes(), x.strides(), x.options().device(at::kCPU));
}

at::Tensor Empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout>,
                 std::optional<at::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &allocator, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   c10::dtype_or_default(type), format);
}

at::Tensor EmptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>) {
  return at::detail::empty_strided_generic(
      sizes, strides, &allocator, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), c10::dtype_or_default(type));
}

// Operators resize only their outputs, so the content need not be kept.
// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the signature is LibTorch's.
const at::Tensor& Resize(const at::Tensor& x, c10::IntArrayRef sizes, std::optional<at::MemoryFormat> format) {
  if (x.sizes() == sizes && !format) return x;
  const at::Tensor fresh = Empty(sizes, x.scalar_type(), {}, {}, {}, format);
  x.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
  x.unsafeGetTensorImpl()->set_sizes_and_strides(fresh.sizes(), fresh.strides(), 0);
  return x;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

at::Tensor Copy(const at::Tensor& from, const at::Tensor& to, bool /*non_blocking*/) {
  OnHost(to).copy_(OnHost(from));
  return to;
}

at::Tensor ResizeAndCopy(const at::Tensor& from, const at::Tensor& to) {
  return Copy(from, Resize(to, from.sizes(), {}), false);
}

// As on a GPU, a single number may stay on the host.
void RequireOnDevice(const std::string& name, const at::Tensor& x) {
  TORCH_CHECK(!x.defined() || !x.is_cpu() || x.dim() == 0, name, " was given a tensor on the CPU, of shape ",
              x.sizes());
}

void Fallback(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  for (const c10::IValue& argument : torch::jit::last(stack, operation.schema().arguments().size())) {
    for (const c10::IValue& one : argument.isList() ? argument.toListRef() : c10::ArrayRef(argument)) {
      if (one.isTensor()) RequireOnDevice(operation.schema().name(), one.toTensor());
    }
  }
  at::native::cpu_fallback(operation, stack, /*error_on_views=*/true);
}

at::Tensor ToHost(const at::Tensor& x) {
  RequireOnDevice("a convolution", x);
  return x.defined() ? x.cpu() : x;
}
at::Tensor ToDevice(const at::Tensor& x) { return x.defined() ? x.to(TheDevice()) : x; }

at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                    c10::IntArrayRef stride, c10::IntArrayRef padding, c10::IntArrayRef dilation, bool transposed,
                    c10::IntArrayRef more, int64_t groups) {
  return ToDevice(at::convolution(ToHost(x), ToHost(weight), ToHost(bias.value_or(at::Tensor())), stride, padding,
                                  dilation, transposed, more, groups));
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> ConvolveBackward(const at::Tensor& gradient, const at::Tensor& x,
                                                                const at::Tensor& weight, c10::IntArrayRef stride,
                                                                c10::IntArrayRef padding, c10::IntArrayRef dilation,
                                                                bool transposed, c10::IntArrayRef more, int64_t groups,
                                                                std::array<bool, 3> wanted) {
  const auto [of_x, of_weight, of_bias] =
      at::convolution_backward(ToHost(gradient), ToHost(x), ToHost(weight), weight.size(0), stride, padding, dilation,
                               transposed, more, groups, wanted);
  return {ToDevice(of_x), ToDevice(of_weight), ToDevice(of_bias)};
}

void RecordStream(at::Tensor&, c10::Stream) {}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  c10::register_privateuse1_backend("standin");
  c10::SetAllocator(kType, &allocator);
  at::RegisterPrivateUse1HooksInterface(new Hooks());
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("resize_", Resize);
  library.impl("_copy_from", Copy);
  library.impl("_copy_from_and_resize", ResizeAndCopy);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("record_stream", RecordStream);
  library.impl("convolution_overrideable", Convolve);
  library.impl("convolution_backward_overrideable", ConvolveBackward);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&Fallback>());
}

}  // namespace
