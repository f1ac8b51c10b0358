// A GPU kernel is a struct whose operator() computes one of its Items() with a group of threads, which on a GPU is a
// CUDA block. Kernels are plain C++, so tests run the same code on the host. A ThreadGroup has:
//   Index(), Size()   this thread's index, and the number of threads
//   Sync()            a barrier, after which all threads see one another's writes
//   Sum(x), Max(x)    a reduction over the threads, returned to each
//   Scratch()         shared memory of the kernel's ScratchSize() floats
#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define TIMBRE_HOST_DEVICE __host__ __device__
#else
#define TIMBRE_HOST_DEVICE
#endif

namespace timbre {

// A pointer to fp32, fp16 or bf16 values, read and written as float.
struct Floats {
  enum class Type { kFloat, kHalf, kBFloat16 };
  void* data = nullptr;
  Type type = Type::kFloat;

  TIMBRE_HOST_DEVICE float Get(int64_t i) const {
    if (type == Type::kHalf) return static_cast<const c10::Half*>(data)[i];
    if (type == Type::kBFloat16) return static_cast<const c10::BFloat16*>(data)[i];
    return static_cast<const float*>(data)[i];
  }

  TIMBRE_HOST_DEVICE void Set(int64_t i, float value) const {
    if (type == Type::kHalf) {
      static_cast<c10::Half*>(data)[i] = value;
    } else if (type == Type::kBFloat16) {
      static_cast<c10::BFloat16*>(data)[i] = value;
    } else {
      static_cast<float*>(data)[i] = value;
    }
  }
};

}  // namespace timbre
