#include "train/run/data_wait.h"

#include "support/sandbox.h"

namespace timbre {
namespace {

// The times at which a run of steps of 0.25 s warns, after a first batch that took a minute.
std::vector<double> Warnings(double waited_in_a_step) {
  DataWait wait;
  std::vector<double> times;
  for (int step = 0; step < 400; ++step) {
    const std::optional<double> share = wait.Add(step == 0 ? 60 : waited_in_a_step, 60 + step / 4.0);
    if (!share) continue;
    EXPECT_NEAR(*share, waited_in_a_step / 0.25, 1e-9);
    times.push_back(step / 4.0);
  }
  return times;
}

TEST(DataWait, IsReportedEverLessOftenAndOnlyIfItIsLarge) {
  EXPECT_THAT(Warnings(0.1), ElementsAre(10, 30, 70));
  EXPECT_THAT(Warnings(0.04), ElementsAre());
}

}  // namespace
}  // namespace timbre
