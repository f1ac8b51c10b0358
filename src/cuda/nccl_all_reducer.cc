#include "cuda/nccl_all_reducer.h"

#include <c10/core/Event.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/progress.h"

namespace timbre {

namespace {

void Check(ncclResult_t result) {
  if (result != ncclSuccess) throw Error("NCCL: {}. NCCL_DEBUG=WARN shows more", ncclGetErrorString(result));
}

class NcclAllReducer final : public AllReducer {
 public:
  explicit NcclAllReducer(Transport& transport)
      : stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/true)),
        watchdog_(
            [this, seconds = 1.5 * transport.TimeoutSeconds()](const std::stop_token& stop) { Watch(stop, seconds); }) {
    ncclUniqueId id{};
    if (transport.Rank() == 0) Check(ncclGetUniqueId(&id));
    transport.Broadcast(std::as_writable_bytes(std::span(&id, 1)));
    Check(ncclCommInitRank(&ranks_, static_cast<int>(transport.Hosts().size()), id, transport.Rank()));
    const std::scoped_lock lock(mutex_);
    in_call_ = false;
  }

  // NCCL needs all ranks to call ncclCommDestroy or ncclCommAbort, and may hang otherwise. An error may be one rank's
  // alone, so then the communicator is left to the end of the process, which RunOnRanks brings about for all ranks.
  ~NcclAllReducer() override {
    if (std::uncaught_exceptions() > 0) return;
    NoteCall();
    ncclCommDestroy(ranks_);
  }

  void StartSum(ReduceBuffer summand) override {
    // In the order of ElementType.
    constexpr std::array kTypes = {ncclFloat, ncclDouble, ncclHalf, ncclBfloat16};
    c10::Event computed(c10::kCUDA);
    computed.record(c10::cuda::getCurrentCUDAStream());
    computed.block(stream_);
    NoteCall();
    Check(ncclAllReduce(summand.data, summand.data, summand.count, kTypes[static_cast<size_t>(summand.type)], ncclSum,
                        ranks_, stream_));
    const std::scoped_lock lock(mutex_);
    summed_.record(stream_);
    in_call_ = false;
    since_start_ = {};
  }

  void Advance() override {}

  void FinishSums() override {
    const std::scoped_lock lock(mutex_);
    summed_.block(c10::cuda::getCurrentCUDAStream());
  }

 private:
  void NoteCall() {
    const std::scoped_lock lock(mutex_);
    in_call_ = true;
  }

  // A GPU failure is not thrown here, since the training thread reports it.
  bool IsIdle() const {
    try {
      return !in_call_ && summed_.query();
    } catch (const c10::Error&) {
      return false;
    }
  }

  // Ends the process if every host hangs inside CUDA or NCCL. Otherwise the transport's shorter timeout names the rank.
  void Watch(const std::stop_token& stop, double timeout_seconds) {
    C10_CUDA_CHECK(cudaSetDevice(stream_.device_index()));
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
      if (IsIdle()) since_start_ = {};
      if (since_start_.Seconds() < timeout_seconds) continue;
      WriteLog("ERROR", Format("NCCL has waited {:g} s for other GPUs. NCCL_DEBUG=WARN shows more", timeout_seconds));
      std::_Exit(1);
    }
  }

  c10::cuda::CUDAStream stream_;
  ncclComm_t ranks_ = nullptr;
  std::mutex mutex_;  // Guards the next three members.
  c10::Event summed_{c10::kCUDA};
  Stopwatch since_start_;
  bool in_call_ = true;
  std::jthread watchdog_;
};

}  // namespace

std::unique_ptr<AllReducer> NewNcclAllReducer(Transport& transport) {
  cudaDeviceProp gpu{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&gpu, c10::cuda::current_device()));
  const std::vector<std::string> gpus = transport.Gather({gpu.uuid.bytes, sizeof gpu.uuid.bytes});
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) return nullptr;
  return std::make_unique<NcclAllReducer>(transport);
}

}  // namespace timbre
