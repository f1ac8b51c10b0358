// Every collective is non-blocking and polled, so that a wait can time out and name the rank that caused it.
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>
#include <list>
#include <numeric>
#include <thread>

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "dist/transport.h"

namespace timbre {

namespace {

// MPI counts in int.
constexpr int64_t kMostPerCall = 1 << 27;

template <class Narrow>
void AddNarrow(void* from, void* to, int* count, MPI_Datatype*) {
  const auto* in = static_cast<const Narrow*>(from);
  auto* out = static_cast<Narrow*>(to);
  for (int i = 0; i < *count; ++i) out[i] = static_cast<Narrow>(static_cast<float>(in[i]) + static_cast<float>(out[i]));
}

// Ends the process if `call`, which cannot be polled, takes longer than `seconds`.
void WithinSeconds(double seconds, const std::function<void()>& call) {
  std::promise<void> done;
  const std::jthread watchdog([seconds, finished = done.get_future()] {
    if (finished.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
    WriteLog("ERROR", Format("not all ranks came within {:g} s. Check that every task runs this command and can reach "
                             "the others, raise --rank-timeout, or give --join-ranks=false",
                             seconds));
    std::_Exit(1);
  });
  call();
  done.set_value();
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(const std::string& group, double timeout_seconds) : timeout_seconds_(timeout_seconds) {
    constexpr double kLeastSecondsToStart = 60;
    WithinSeconds(std::max(timeout_seconds, kLeastSecondsToStart), [&] { Connect(group); });
    MPI_Op_create(AddNarrow<_Float16>, /*commute=*/1, &add_half_);
    MPI_Op_create(AddNarrow<__bf16>, /*commute=*/1, &add_bfloat16_);
  }

  int Rank() const override { return rank_; }
  const std::vector<std::string>& Hosts() const override { return hosts_; }
  double TimeoutSeconds() const override { return timeout_seconds_; }

  void StartSum(ReduceBuffer summand) override {
    // In the order of ElementType.
    const std::array<std::tuple<MPI_Datatype, MPI_Op, int64_t>, 4> kinds = {{{MPI_FLOAT, MPI_SUM, 4},
                                                                             {MPI_DOUBLE, MPI_SUM, 8},
                                                                             {MPI_UINT16_T, add_half_, 2},
                                                                             {MPI_UINT16_T, add_bfloat16_, 2}}};
    const auto [type, operation, bytes] = kinds[static_cast<size_t>(summand.type)];
    for (int64_t first = 0; first < summand.count; first += kMostPerCall) {
      const int count = static_cast<int>(std::min(kMostPerCall, summand.count - first));
      char* const data = static_cast<char*>(summand.data) + first * bytes;
      // Open MPI reduces in place only along a tree, which it would choose for few ranks anyway.
      const void* own = size_ < 4 ? MPI_IN_PLACE : summands_.emplace_back(data, count * bytes).data();
      MPI_Iallreduce(own, data, count, type, operation, ranks_, &sums_.emplace_back());
    }
  }

  void Advance() override { AreDone(sums_); }

  void FinishSums() override {
    Await([&] { return AreDone(sums_); });
    sums_.clear();
    summands_.clear();
  }

  void Broadcast(std::span<std::byte> bytes) override {
    for (int64_t first = 0; first < std::ssize(bytes); first += kMostPerCall) {
      const int count = static_cast<int>(std::min(kMostPerCall, std::ssize(bytes) - first));
      Complete(MPI_Ibcast, &bytes[first], count, MPI_BYTE, 0, ranks_);
    }
  }

  std::vector<std::string> Gather(const std::string& text) override {
    const int size = static_cast<int>(text.size());
    std::vector<int> sizes(size_);
    Complete(MPI_Iallgather, &size, 1, MPI_INT, sizes.data(), 1, MPI_INT, ranks_);
    std::vector<int> starts(size_ + 1);
    std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
    std::string all(starts.back(), '\0');
    if (!all.empty())
      Complete(MPI_Iallgatherv, text.data(), size, MPI_CHAR, all.data(), sizes.data(), starts.data(), MPI_CHAR, ranks_);
    std::vector<std::string> texts;
    for (int rank = 0; rank < size_; ++rank) texts.push_back(all.substr(starts[rank], sizes[rank]));
    return texts;
  }

  // A rank that has waited long sends heartbeats. At the timeout, the ranks that sent none are the cause.
  void Await(const std::function<bool()>& is_done) override {
    constexpr double kBusySeconds = 0.5;
    const Stopwatch clock;
    std::vector<double> last_heartbeat;
    for (double next_heartbeat = timeout_seconds_ / 4; !is_done();) {
      const double seconds = clock.Seconds();
      if (seconds < std::min(kBusySeconds, next_heartbeat)) {
        std::this_thread::yield();
        continue;
      }
      last_heartbeat.resize(size_);
      for (int rank = ReceiveHeartbeat(); rank >= 0; rank = ReceiveHeartbeat()) last_heartbeat[rank] = seconds;
      if (seconds > timeout_seconds_) GiveUp(last_heartbeat);
      if (seconds > next_heartbeat) {
        SendHeartbeats();
        next_heartbeat = seconds + timeout_seconds_ / 8;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  void Leave() override {
    Complete(MPI_Ibarrier, ranks_);
    while (ReceiveHeartbeat() >= 0) continue;
    MPI_Finalize();
  }

  [[noreturn]] void Abort() override {
    constexpr int kSecondsToAbort = 10;
    alarm(kSecondsToAbort);
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::_Exit(1);
  }

 private:
  void Connect(const std::string& group) {
    // On a GPU, LibTorch's backward pass runs on a thread of its own, while the caller waits.
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    Use(MPI_COMM_WORLD);
    const std::vector<std::string> groups = Gather(group);
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Comm_split(ranks_, static_cast<int>(std::ranges::find(groups, group) - groups.begin()), rank_, &own);
    Use(own);
  }

  void Use(MPI_Comm ranks) {
    ranks_ = ranks;
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
    hosts_.assign(size_, "an unknown host");
    std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
    int length = 0;
    MPI_Get_processor_name(host.data(), &length);
    hosts_ = Gather(host.data());
  }

  static bool AreDone(std::span<MPI_Request> requests) {
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }

  template <class Start, class... Arguments>
  void Complete(Start start, Arguments... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    start(arguments..., &request);
    Await([&] { return AreDone({&request, 1}); });
  }

  void SendHeartbeats() const {
    for (int rank = 0; rank < size_; ++rank) {
      if (rank == rank_) continue;
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, rank, 0, ranks_, &request);
      MPI_Request_free(&request);
    }
  }

  // Returns the sender of a pending heartbeat, or -1.
  int ReceiveHeartbeat() const {
    int found = 0;
    MPI_Status status{};
    MPI_Iprobe(MPI_ANY_SOURCE, 0, ranks_, &found, &status);
    if (found == 0) return -1;
    MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, 0, ranks_, MPI_STATUS_IGNORE);
    return status.MPI_SOURCE;
  }

  // Heartbeats in the first half of the wait are ignored, since they may be left over from an earlier wait.
  [[noreturn]] void GiveUp(const std::vector<double>& last_heartbeat) {
    std::vector<std::string> silent;
    for (int rank = 0; rank < size_; ++rank) {
      if (rank != rank_ && last_heartbeat[rank] < timeout_seconds_ / 2)
        silent.push_back(Format("rank {} on {}", rank, hosts_[rank]));
    }
    WriteLog("ERROR", Format("rank {} waited {:g} s for {}. The same command goes on from the last checkpoint; if that "
                             "rank was only slow, raise --rank-timeout",
                             rank_, timeout_seconds_, silent.empty() ? "ranks that all wait too" : Join(silent)));
    Abort();
  }

  double timeout_seconds_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<std::string> hosts_;
  MPI_Op add_half_ = MPI_OP_NULL;
  MPI_Op add_bfloat16_ = MPI_OP_NULL;
  std::vector<MPI_Request> sums_;
  std::list<std::string> summands_;
};

}  // namespace

extern "C" Transport* TimbreJoinRanks(const std::string& group, double timeout_seconds) {
  return new MpiTransport(group, timeout_seconds);
}

}  // namespace timbre
