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

// Real threads, so that a missing Sync shows, and an odd number, so that no size divides evenly.
constexpr int kLanes = 3;

struct TeamMemory {
  std::vector<float> scratch;
  std::array<float, kLanes> values{};
  std::barrier<> barrier{kLanes};
};

struct HostTeam {
  int lane;
  TeamMemory* shared;

  int Lane() const { return lane; }
  static int Size() { return kLanes; }
  void Sync() const { shared->barrier.arrive_and_wait(); }
  float* Scratch() const { return shared->scratch.data(); }
  float Max(float value) const { return std::ranges::max(Exchange(value)); }
  float Sum(float value) const {
    const auto all = Exchange(value);
    return std::accumulate(all.begin(), all.end(), 0.0F);
  }

  std::array<float, kLanes> Exchange(float value) const {
    shared->values[lane] = value;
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
          TeamMemory shared{std::vector<float>(kernel.ScratchSize())};
          std::vector<std::jthread> threads;
          for (int lane = 0; lane < kLanes; ++lane) {
            threads.emplace_back([&, team = HostTeam{lane, &shared}] {
              for (int64_t item = 0; item < kernel.Items(); ++item, team.Sync()) kernel(item, team);
            });
          }
        },
        any);
  }

  std::vector<Pass> Record(const std::vector<Pass>& passes) override {
    for (const Pass& pass : passes) pass();
    return passes;
  }

  std::unique_ptr<Adder> NewAdder(Transport&) override { return nullptr; }
};

}  // namespace

bool Accelerator::IsBuiltForGpus() { return TIMBRE_HAS_CUDA; }

Accelerator& Accelerator::For(c10::Device device) {
  static HostAccelerator host;
  if (device.is_cpu()) return host;
  if (!IsBuiltForGpus()) throw Error("TIMBRE_GPU_PARTS needs a build with CUDA=1. See INSTALL");
  static Accelerator* const gpu =
      reinterpret_cast<Accelerator* (*)()>(LoadModuleEntry("libtimbre-cuda.so", "TimbreNewGpu", "the CUDA library"))();
  return *gpu;
}

}  // namespace timbre
