// The code for GPUs on a stand-in device, which finds tensors that are left on the wrong one.
#include "support/sandbox.h"

namespace timbre {
namespace {

class StandInDevice : public Sandbox {
 protected:
  static std::string Run(const std::string& parts) {
    return Ok(R"(NETWORKS=$PWD/networks "$ROOT/tests/gpu/run.sh" stand-in )" + parts + " 2>&1");
  }
};

TEST_F(StandInDevice, TrainsResumesValidatesAndExtracts) {
  Ok(R"(grep -E '^(ecapa-speechbrain|campplus|resnet34|conformer|redimnet2-b1|wavlm) ' "$ROOT/tests/support/small_networks.txt" >networks)");
  EXPECT_THAT(Run("plain"), testing::AllOf(HasSubstr("PASSED: wavlm"), HasSubstr("PASSED: training options")));
}

TEST_F(StandInDevice, TakesTheCpusStepsWithOurOwnPartsAndOnRanks) {
  Put("networks", "");
  const std::string log = Run("features pooling loss graphs nccl");
  EXPECT_THAT(log, testing::AllOf(HasSubstr("PASSED: graphs"), HasSubstr("1 threads that compute")));
}

}  // namespace
}  // namespace timbre
