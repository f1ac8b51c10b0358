#include "train/data/sampler.h"

#include <numeric>
#include <set>

#include "support/samples.h"
#include "support/sandbox.h"
#include "train/options/schedule.h"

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
    const std::vector<ChunkPlan> plans = sampler.Plan(step).chunks;
    const std::vector<ChunkPlan> fresh = Sampler(data, {.batch_size = 4, .chunks_per_utterance = 2}).Plan(step).chunks;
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
  EXPECT_DOUBLE_EQ(Schedule(options, 100, 1).LearningRate(4), 0.5);
  EXPECT_DOUBLE_EQ(Schedule(options, 100, 1).LearningRate(50), 1);
  options.decay = Decay::kCosine;
  EXPECT_DOUBLE_EQ(Schedule(options, 100, 1).LearningRate(50), 0.505);
  options.decay = Decay::kExponential;
  EXPECT_DOUBLE_EQ(Schedule(options, 100, 1).LearningRate(50), 0.1);
  options.reference_batch_size = 64;
  EXPECT_DOUBLE_EQ(Schedule(options, 100, 256).LearningRate(50), 0.4);
  MarginOptions margin;
  EXPECT_DOUBLE_EQ(margin.At(0.1, 0.06).target, 0);
  EXPECT_DOUBLE_EQ(margin.At(0.25, 0.06).target, 0.1);
  EXPECT_DOUBLE_EQ(margin.At(0.25, 0.06).inter, 0.03);
  EXPECT_DOUBLE_EQ(margin.At(0.99, 0.06).target, 0.2);
  margin.ramp = Ramp::kExponential;
  EXPECT_DOUBLE_EQ(margin.At(0.2, 0).target, 0.2 * (1 - 0.1));
}

// 40 utterances of one speaker and 5 each of four others, in 6 shards whose files hold their keys.
DataDir Lopsided() {
  DataDir data{.speakers = {"a", "b", "c", "d", "e"}};
  std::vector<std::string> shards(6);
  for (int i = 0; i < 60; ++i) {
    const std::string key = Format("u{:02}", i);
    data.utterances.push_back({.key = key,
                               .speaker = std::max(0, i / 5 - 7),
                               .shard = i % 6,
                               .offset = std::ssize(shards[i % 6]),
                               .size = 3});
    shards[i % 6] += key;
  }
  for (const std::string& bytes : shards) Put(data.shards.emplace_back(bytes.substr(0, 3)), bytes);
  return data;
}

TEST_F(Sampling, BalancesSpeakersAndVariesTheLength) {
  const DataDir data = Lopsided();
  Sampler sampler(data,
                  {.batch_size = 2, .chunk_frames = 60, .min_chunk_frames = 35, .sampler = SamplerType::kBalanced});
  std::vector<int> visits(5);
  std::set<int64_t> lengths;
  for (int step = 0; step < 30; ++step) {
    const BatchPlan plan = sampler.Plan(step);
    lengths.insert(plan.frames);
    for (const ChunkPlan& chunk : plan.chunks) ++visits[chunk.utterance->speaker];
  }
  EXPECT_THAT(visits, testing::Each(12));
  EXPECT_THAT(lengths, ElementsAre(40, 50, 60));
}

TEST_F(Sampling, ShardsGiveTheSameUtterancesFromAnyStep) {
  const DataDir data = Lopsided();
  for (const SamplerType type : {SamplerType::kUniform, SamplerType::kBalanced}) {
    const ChunkOptions options{.batch_size = 7, .chunks_per_utterance = 2, .sampler = type, .shuffle_buffer = 8};
    Sampler unbroken(data, options);
    for (int step = 0; step < 40; ++step) {
      const BatchPlan plan = unbroken.Plan(step);
      const BatchPlan resumed = Sampler(data, options).Plan(step);
      for (int i = 0; i < 7; ++i) ASSERT_EQ(plan.chunks[i].utterance, resumed.chunks[i].utterance);
    }
  }
}

TEST_F(Sampling, TheShuffleBufferMixesShardsAndTakesEachUtteranceOnce) {
  const DataDir data = Lopsided();
  const BatchPlan plan = Sampler(data, {.batch_size = 60, .chunks_per_utterance = 1, .shuffle_buffer = 8}).Plan(0);
  std::set<const Utterance*> utterances;
  int changes_of_shard = 0;
  for (size_t i = 0; i < plan.chunks.size(); ++i) {
    utterances.insert(plan.chunks[i].utterance);
    changes_of_shard +=
        static_cast<int>(i > 0 && plan.chunks[i].utterance->shard != plan.chunks[i - 1].utterance->shard);
  }
  EXPECT_EQ(utterances.size(), 60);
  EXPECT_GT(changes_of_shard, 15) << "unshuffled, there would be 5";
}

}  // namespace
}  // namespace timbre
