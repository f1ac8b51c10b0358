#include "train/sampler.h"

#include "support/samples.h"
#include "support/sandbox.h"
#include "train/schedule.h"

namespace timbre {
namespace {

using Sampling = Sandbox;

TEST_F(Sampling, AnEpochVisitsEveryUtteranceAndAStepNeedsNoHistory) {
  WriteVoices("data", 3, 4);
  const DataDir data = DataDir::Read("data", InputKind::kAuto);
  Sampler sampler(data, {.batch_size = 4, .chunks_per_utterance = 2});
  ASSERT_EQ(sampler.StepsPerEpoch(), 6);
  std::map<std::string, int> visits;
  for (int step = 6; step < 12; ++step) {
    const std::vector<ChunkPlan> plans = sampler.Plan(step);
    const std::vector<ChunkPlan> fresh = Sampler(data, {.batch_size = 4, .chunks_per_utterance = 2}).Plan(step);
    for (size_t i = 0; i < plans.size(); ++i) {
      ++visits[plans[i].utterance->key];
      EXPECT_EQ(std::tie(plans[i].utterance, plans[i].position), std::tie(fresh[i].utterance, fresh[i].position));
      const std::string speaker = plans[i].utterance->key.substr(0, 2);
      EXPECT_EQ(sampler.Labels()[plans[i].label],
                plans[i].speed == 1 ? speaker : Format("sp{}-{}", plans[i].speed, speaker));
    }
  }
  EXPECT_THAT(visits, testing::AllOf(testing::SizeIs(12), testing::Each(testing::Pair(testing::_, 2))));
}

TEST(Schedule, WarmsUpDecaysAndRampsTheMargin) {
  ScheduleOptions options{
      .learning_rate = 1, .final_learning_rate = 0.01, .decay = Decay::kConstant, .warmup_fraction = 0.1};
  EXPECT_DOUBLE_EQ(Schedule(options, 100).LearningRate(4), 0.5);
  EXPECT_DOUBLE_EQ(Schedule(options, 100).LearningRate(50), 1);
  options.decay = Decay::kCosine;
  EXPECT_DOUBLE_EQ(Schedule(options, 100).LearningRate(50), 0.505);
  options.decay = Decay::kExponential;
  const Schedule schedule(options, 100);
  EXPECT_DOUBLE_EQ(schedule.LearningRate(50), 0.1);
  EXPECT_DOUBLE_EQ(schedule.Margin(10), 0);
  EXPECT_DOUBLE_EQ(schedule.Margin(25), 0.1);
  EXPECT_DOUBLE_EQ(schedule.Margin(99), 0.2);
}

}  // namespace
}  // namespace timbre
