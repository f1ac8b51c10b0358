// Runs the kernels of AnyKernel with one CUDA block for each item.
#include <cub/block/block_reduce.cuh>

#include "cuda/launch.h"

namespace timbre {

namespace {

constexpr int kGroupSize = 256;

struct CudaThreadGroup {
  __device__ int Index() const { return static_cast<int>(threadIdx.x); }
  __device__ int Size() const { return kGroupSize; }
  __device__ void Sync() const { __syncthreads(); }

  __device__ float* Scratch() const {
    extern __shared__ float scratch[];
    return scratch;
  }

  __device__ float Sum(float value) const {
    return Reduce(value, [](float a, float b) { return a + b; });
  }

  __device__ float Max(float value) const {
    return Reduce(value, [](float a, float b) { return fmaxf(a, b); });
  }

  // CUB gives the result only to thread 0, which then shares it with the others.
  template <class Join>
  __device__ float Reduce(float value, Join join) const {
    using Reduction = cub::BlockReduce<float, kGroupSize>;
    __shared__ Reduction::TempStorage storage;
    __shared__ float result;
    const float joined = Reduction(storage).Reduce(value, join);
    if (threadIdx.x == 0) result = joined;
    __syncthreads();
    const float all = result;
    __syncthreads();
    return all;
  }
};

template <class Kernel>
__global__ void __launch_bounds__(kGroupSize) RunItem(Kernel kernel) {
  kernel(static_cast<int64_t>(blockIdx.x), CudaThreadGroup());
}

}  // namespace

cudaError_t LaunchOnGpu(const AnyKernel& any, cudaStream_t stream) {
  std::visit(
      [stream](const auto& kernel) {
        RunItem<<<static_cast<unsigned>(kernel.Items()), kGroupSize, kernel.ScratchSize() * sizeof(float), stream>>>(
            kernel);
      },
      any);
  return cudaGetLastError();
}

}  // namespace timbre
