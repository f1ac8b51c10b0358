// One GPU is enough to see that NCCL loads, starts and takes our calls. It takes two to see it add.
#include <ATen/ops/arange.h>

#include "base/log.h"
#include "base/tool.h"
#include "nnet/accelerator.h"
#include "nnet/placement.h"

using namespace timbre;

constexpr std::string_view kUsage = R"(
Sum with NCCL over one rank, which must change nothing.

Usage: check-nccl
)";

namespace {

class OneRank final : public Transport {
 public:
  int Rank() const override { return 0; }
  const std::vector<std::string>& Hosts() const override { return hosts_; }
  double TimeoutSeconds() const override { return 60; }
  void Broadcast(std::span<std::byte>) override {}
  std::vector<std::string> Gather(const std::string& text) override { return {text}; }
  void StartSum(ReduceBuffer) override {}
  void Advance() override {}
  void FinishSums() override {}
  void Await(const std::function<bool()>&) override {}
  void Leave() override {}
  [[noreturn]] void Abort() override { std::abort(); }

 private:
  std::vector<std::string> hosts_ = {"here"};
};

}  // namespace

int main(int argc, char** argv) {
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    line.Parse<0>();
    const Placement gpu({Device::kCuda, Precision::kFp32});
    OneRank rank;
    const std::unique_ptr<AllReducer> adder = Accelerator::For(gpu.device).NewAllReducer(rank);
    const at::Tensor expected = at::arange(1 << 20, at::kFloat);
    const at::Tensor values = expected.to(gpu.device).mul(2);
    adder->StartSum({values.data_ptr(), values.numel(), ElementType::kFloat});
    adder->FinishSums();
    if (!values.div(2).cpu().equal(expected)) throw Error("NCCL changed the values");
    Log("PASSED: NCCL on one GPU");
  });
}
