#include "backend/scoring/chain.h"

#include <gtest/gtest.h>

#include "backend/evaluation/bootstrap.h"
#include "base/random.h"

namespace timbre {
namespace {

ScoringChain WithThreshold(ScoringChain chain, double threshold) {
  chain.calibration = Calibration{.weights = {1}};
  chain.threshold = threshold;
  return chain;
}

double ScoreOf(const ScoringChain& chain, const Vector& both, const std::vector<double>& bandwidths_hz = {}) {
  const PreparedEmbeddings side =
      chain.Prepare({2, 2, both}, std::array<std::string, 2>{"a", "b"}, {.bandwidths_hz = bandwidths_hz});
  return chain.Score(side, 0, side, 1);
}

TEST(ScoringChain, TheWiderBandOfATrialGivesItsMargin) {
  ScoringChain chain = WithThreshold(ScoringChain::Cosine(), 0);
  chain.margins = {std::nullopt, 0.5, 0.25, 0};
  const Vector both = {1, 0, 3, 4};
  EXPECT_NEAR(ScoreOf(chain, both, {3500, 4000}), 0.6 - 0.5, 1e-6);
  EXPECT_NEAR(ScoreOf(chain, both, {3500, 6000}), 0.6 - 0.25, 1e-6);
  EXPECT_NEAR(ScoreOf(chain, both, {8000, 2000}), 0.6, 1e-6);
  // An unknown band is telephone speech, unless the detector finds otherwise.
  EXPECT_NEAR(ScoreOf(chain, both), 0.6 - 0.5, 1e-6);
  chain.wideband_detector = {0, 1, -0.9};
  EXPECT_NEAR(ScoreOf(chain, both), 0.6 - 0.5, 1e-6);
  chain.wideband_detector = {0, 1, -0.7};
  EXPECT_NEAR(ScoreOf(chain, both), 0.6, 1e-6);
}

TEST(ScoringChain, AnUnknownBandDoesNotLetTelephoneSpeechPastAThresholdForWideband) {
  ScoringChain chain = WithThreshold(ScoringChain::Cosine(), 0);
  chain.margins = {std::nullopt, std::nullopt, 0, 0};
  const PreparedEmbeddings side =
      chain.Prepare({3, 1, {1, 1, 1}}, std::array<std::string, 3>{}, {.bandwidths_hz = {0, 3500, 8000}});
  EXPECT_FALSE(chain.ThresholdHolds(side, 0, side, 1));
  EXPECT_TRUE(chain.ThresholdHolds(side, 0, side, 2));
  EXPECT_TRUE(chain.ThresholdHolds(side, 0, side, 0));
}

TEST(ScoringChain, ADistanceGuardRejectsWhatOnlyACommonShiftMakesAlike) {
  ScoringChain chain = WithThreshold(ScoringChain::Cosine(), 0.5);
  const Vector shifted = {11, 10, 10, 11};
  EXPECT_NEAR(ScoreOf(chain, shifted), 220.0 / 221, 1e-6);
  chain.guard = std::make_shared<const ScoringChain>(WithThreshold({.by_distance = true}, -0.25));
  // Half the squared distance is 1, which misses the guard's threshold by 0.75.
  EXPECT_NEAR(ScoreOf(chain, shifted), 0.5 - 0.75, 1e-4);
  EXPECT_NEAR(ScoreOf(chain, {1, 0, 0, 1}), 0.5 - 0.75, 1e-4);
  EXPECT_NEAR(ScoreOf(chain, {1, 0, 1, 0}), 0.5 + 0.25, 1e-4);
}

// Each pair of speakers has one score, from the standard normal distribution.
TEST(BootstrapThreshold, MostlyKeepsToItsRateAndIsStricterWithFewSpeakers) {
  constexpr double kNinetyFifthPercentile = 1.6449;
  constexpr int kRuns = 30;
  std::vector<double> means;
  for (const int speakers : {15, 60}) {
    int kept = 0;
    means.push_back(0);
    for (int run = 0; run < kRuns; ++run) {
      Random random(run, speakers);
      SpeakerTrials trials;
      for (int a = 0; a < speakers; ++a) {
        for (int b = 0; b < a; ++b) {
          trials.scores.push_back({random.Gaussian(), false});
          trials.speakers.emplace_back(a, b);
        }
      }
      trials.Sort();
      const double threshold = BootstrapThreshold(trials, 0.05, 1);
      kept += threshold >= kNinetyFifthPercentile ? 1 : 0;
      means.back() += threshold / kRuns;
    }
    EXPECT_GE(kept, 0.8 * kRuns);
  }
  EXPECT_GT(means[0], means[1]);
  EXPECT_LT(means[1], kNinetyFifthPercentile + 0.2);
}

}  // namespace
}  // namespace timbre
