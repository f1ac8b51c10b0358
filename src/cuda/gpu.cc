#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>

#include "cuda/launch.h"
#include "cuda/nccl_all_reducer.h"
#include "nnet/accelerator.h"

namespace timbre {

namespace {

class Gpu final : public Accelerator {
 public:
  void Launch(const AnyKernel& kernel) override {
    C10_CUDA_CHECK(LaunchOnGpu(kernel, c10::cuda::getCurrentCUDAStream()));
  }

  // The default stream cannot be captured. Warm-up runs let the libraries make their plans and workspaces first. The
  // graphs share a memory pool, since the backward pass reads the forward pass's activations.
  std::vector<Pass> Record(const std::vector<Pass>& passes) override {
    constexpr int kWarmUpRuns = 3;
    c10::cuda::device_synchronize();
    const c10::cuda::CUDAStreamGuard guard(c10::cuda::getStreamFromPool());
    for (int run = 0; run < kWarmUpRuns; ++run) {
      for (const Pass& pass : passes) pass();
    }
    c10::cuda::device_synchronize();
    // The pool cannot reuse memory that the warm-up runs left in the allocator's cache.
    c10::cuda::CUDACachingAllocator::emptyCache();
    const auto pool = at::cuda::graph_pool_handle();
    std::vector<Pass> replays;
    for (const Pass& pass : passes) {
      const auto graph = std::make_shared<at::cuda::CUDAGraph>();
      graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
      pass();
      graph->capture_end();
      replays.emplace_back([graph] { graph->replay(); });
    }
    return replays;
  }

  std::unique_ptr<AllReducer> NewAllReducer(Transport& transport) override { return NewNcclAllReducer(transport); }
};

}  // namespace

extern "C" Accelerator* TimbreNewGpu() { return new Gpu(); }

}  // namespace timbre
