#include "graph/weight_sharing.h"

#include "support/networks.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "train/data/sampler.h"

namespace timbre {
namespace {

using WeightSharing = Sandbox;

TEST_F(WeightSharing, EachStepTakesEveryBranchOnceInAnOrderOfItsOwn) {
  const Model model = SmallModel(
      "efficientnet-b0 supernet=fairnas channels=8,8 kernels=3,3 strides=1,2 expansions=1,1 repeats=1,1", "mean");
  std::set<Path> all;
  for (int step = 0; step < 100; ++step) {
    std::map<Value, std::multiset<int>> taken;
    for (const Path& path : FairPaths(model.graph, 0, step)) {
      all.insert(path);
      for (const auto& [choice, branch] : path) taken[choice].insert(branch);
    }
    ASSERT_EQ(taken.size(), 2);
    for (const auto& [choice, branches] : taken) EXPECT_THAT(branches, ElementsAre(0, 1, 2, 3, 4));
  }
  EXPECT_EQ(all.size(), 25);
}

TEST_F(WeightSharing, TheHalvesOfTheDataShareNoUtterance) {
  WriteVoices("d", 2, 5);
  const DataDir data = DataDir::Read("d", InputKind::kAuto);
  for (const int parity : {0, 1}) {
    Sampler sampler(data, {.batch_size = 10});
    sampler.KeepToHalf(parity);
    std::set<std::string> keys;
    for (const ChunkPlan& chunk : sampler.Plan(0).chunks) keys.insert(chunk.utterance->key);
    const std::set<std::string> even = {"s0-0", "s0-2", "s0-4", "s1-0", "s1-2", "s1-4"};
    const std::set<std::string> odd = {"s0-1", "s0-3", "s1-1", "s1-3"};
    EXPECT_EQ(keys, parity == 0 ? even : odd);
  }
}

}  // namespace
}  // namespace timbre
