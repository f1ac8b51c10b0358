// A GPU kernel here is a struct whose call does one of its Items() with a team of threads. It is plain C++, so the
// host runs the very same text in tests. A team has:
//   Lane(), Size()    this thread's number, and how many there are
//   Sync()            waits for all; their writes are then seen
//   Sum(x), Max(x)    over all lanes, given to each
//   Scratch()         floats that the team shares: as many as the kernel's ScratchSize()
#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define TIMBRE_ANYWHERE __host__ __device__
#else
#define TIMBRE_ANYWHERE
#endif

namespace timbre {

// Memory of any of the types that a network computes in.
struct Floats {
  enum class Type { kFloat, kHalf, kBFloat16 };
  void* data = nullptr;
  Type type = Type::kFloat;

  TIMBRE_ANYWHERE float Get(int64_t i) const {
    if (type == Type::kHalf) return static_cast<const c10::Half*>(data)[i];
    if (type == Type::kBFloat16) return static_cast<const c10::BFloat16*>(data)[i];
    return static_cast<const float*>(data)[i];
  }

  TIMBRE_ANYWHERE void Set(int64_t i, float value) const {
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
