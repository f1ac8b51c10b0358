#include "backend/evaluation/metrics.h"

#include "base/random.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

TEST(Metrics, TiesMakeOneThresholdInAnyOrder) {
  std::vector<LabelledScore> scores = {{1, true},  {1, true},  {2, true},  {2, true},
                                       {0, false}, {0, false}, {1, false}, {1, false}};
  for (int seed = 0; seed < 20; ++seed) {
    Random(seed).Shuffle(scores);
    EXPECT_DOUBLE_EQ(ComputeMetrics(scores).eer_percent, 25);
    EXPECT_DOUBLE_EQ(ComputeMetrics(scores).min_dcf, 0.5);
  }
}

TEST(Metrics, CoverTheExtremes) {
  EXPECT_DOUBLE_EQ(ComputeMetrics({{3, true}, {3, false}, {3, false}}).eer_percent, 50);
  EXPECT_DOUBLE_EQ(ComputeMetrics({{3, true}, {3, false}, {3, false}}).min_dcf, 1);
  EXPECT_DOUBLE_EQ(ComputeMetrics({{1, true}, {0, false}}).eer_percent, 0);
  EXPECT_DOUBLE_EQ(ComputeMetrics({{0, true}, {1, false}}).eer_percent, 100);
}

TEST(Metrics, TwoGaussiansMeetAtTheirNormalTail) {
  Random random(1);
  std::vector<LabelledScore> scores;
  for (int i = 0; i < 200'000; ++i) scores.push_back({random.Gaussian() + (i % 2 == 0 ? 2 : 0), i % 2 == 0});
  const double tail = std::erfc(1 / std::numbers::sqrt2) / 2;
  const Metrics metrics = ComputeMetrics(scores, {.p_target = 0.5});
  EXPECT_NEAR(metrics.eer_percent, 100 * tail, 0.3);
  EXPECT_NEAR(metrics.min_dcf, 2 * tail, 0.006);
}

TEST(Metrics, RefuseOneClassAndNan) {
  EXPECT_THAT(ErrorOf([] { ComputeMetrics({{1, true}, {2, true}}); }), HasSubstr("0 non-targets"));
  EXPECT_THAT(ErrorOf([] { ComputeMetrics({{NAN, true}, {2, false}}); }), HasSubstr("NaN"));
}

}  // namespace
}  // namespace timbre
