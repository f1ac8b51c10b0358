#include "nnet/accelerator.h"

#include <algorithm>
#include <array>
#include <barrier>
#include <numeric>
#include <thread>

#include "base/error.h"
#include "base/module.h"

namespace timbre {

namespace {

// Real threads expose a missing Sync, and an odd count exposes code that assumes sizes divide evenly.
constexpr int kGroupSize = 3;

struct GroupMemory {
  std::vector<float> scratch;
  std::array<float, kGroupSize> values{};
  std::barrier<> barrier{kGroupSize};
};

struct HostThreadGroup {
  int thread_index;
  GroupMemory* shared;

  int Index() const { return thread_index; }
  static int Size() { return kGroupSize; }
  void Sync() const { shared->barrier.arrive_and_wait(); }
  float* Scratch() const { return shared->scratch.data(); }
  float Max(float value) const { return std::ranges::max(Exchange(value)); }
  float Sum(float value) const {
    const auto all = Exchange(value);
    return std::accumulate(all.begin(), all.end(), 0.0F);
  }

  std::array<float, kGroupSize> Exchange(float value) const {
    shared->values[thread_index] = value;
    Sync();
    const auto all = shared->values;
    Sync();
    return all;
  }
};

class HostAccelerator final : public Accelerator {
 public:
  void Launch(const AnyKernel& any) override {
    std::visit(
        [](const auto& kernel) {
          GroupMemory shared{std::vector<float>(kernel.ScratchSize())};
          std::vector<std::jthread> threads;
          for (int thread_index = 0; thread_index < kGroupSize; ++thread_index) {
            threads.emplace_back([&, group = HostThreadGroup{thread_index, &shared}] {
              for (int64_t item = 0; item < kernel.Items(); ++item, group.Sync()) kernel(item, group);
            });
          }
        },
        any);
  }

  std::vector<Pass> Record(const std::vector<Pass>& passes) override {
    for (const Pass& pass : passes) pass();
    return passes;
  }

  std::unique_ptr<AllReducer> NewAllReducer(Transport&) override { return nullptr; }
};

}  // namespace

bool Accelerator::IsBuiltForGpus() { return TIMBRE_HAS_CUDA; }

Accelerator& Accelerator::For(c10::Device device) {
  static HostAccelerator host;
  if (!device.is_cuda()) return host;
  if (!IsBuiltForGpus()) throw Error("TIMBRE_GPU_PARTS needs a build with CUDA=1. See INSTALL");
  static Accelerator* const gpu =
      reinterpret_cast<Accelerator* (*)()>(LoadModuleEntry("libtimbre-cuda.so", "TimbreNewGpu", "the CUDA library"))();
  return *gpu;
}

}  // namespace timbre
