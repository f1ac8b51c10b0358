#include "extract/executors.h"

#include <dlfcn.h>

#include "base/cpu.h"
#include "base/module.h"
#include "engine/cpu_executor.h"
#include "engine/kernels.h"

namespace timbre {

namespace {

// Probes for the CUDA driver, which loads in a moment, while LibTorch takes seconds.
bool MayHaveGpu() {
  return TIMBRE_TORCH_HAS_CUDA && HasModule("libtimbre-torch.so") && dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

}  // namespace

std::unique_ptr<Executor> NewExecutor(Model model, const ComputeOptions& options, ExecutorKind kind, int num_threads) {
  const bool needs_torch = options.device == Device::kCuda || options.precision == Precision::kFp16;
  if (needs_torch && (kind == ExecutorKind::kEngine || kind == ExecutorKind::kOneDnn))
    throw UsageError("--device=cuda and --precision=fp16 need --executor=libtorch");
  if (options.precision == Precision::kInt8 && (needs_torch || kind == ExecutorKind::kLibTorch))
    throw UsageError("--precision=int8 runs only on the CPU, and not with --executor=libtorch");

  const auto torch = [&] {
    void* entry = LoadModuleEntry("libtimbre-torch.so", "TimbreNewTorchExecutor", "the LibTorch executor");
    return std::unique_ptr<Executor>(
        reinterpret_cast<decltype(&TimbreNewTorchExecutor)>(entry)(model, model.graph.Position({}), options));
  };
  if (needs_torch || kind == ExecutorKind::kLibTorch) return torch();
  if (kind == ExecutorKind::kAuto && options.device == Device::kAuto && options.precision != Precision::kInt8 &&
      MayHaveGpu()) {
    if (std::unique_ptr<Executor> executor = torch(); executor->OnGpu()) return executor;
  }
  const engine::Kernels& kernels = engine::ChosenKernels();
  const bool for_amx = kind == ExecutorKind::kAuto && CpuHasAmx() && HasModule("libtimbre-onednn.so") &&
                       kernels.multiplies_bf16 && options.precision != Precision::kFp32;
  return std::make_unique<engine::CpuExecutor>(std::move(model), options.precision,
                                               for_amx || kind == ExecutorKind::kOneDnn, kernels, num_threads);
}

}  // namespace timbre
