#include "convert/transforms/prune.h"

#include "arch/network_config.h"
#include "base/random.h"
#include "extract/utterance.h"
#include "graph/model_info.h"
#include "support/networks.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

Vector Embed(const Model& model) {
  const Extractor extractor(model, {.compute = {Device::kCpu, Precision::kFp32}});
  return PendingUtterance(extractor, {}, "a", RandomMatrix(130, model.front_end.features.Dim()), {}).Finish(extractor);
}

// The original, in which no layer reads a channel that does not survive.
Model WithZeroedReaders(Model model, const ChannelMap& map, const KeptUnits& survivors) {
  for (const Node& node : model.graph.Nodes()) {
    if (model.graph.ChannelUseOf(node) != op::ChannelUse::kMixed) continue;
    Tensor& weight = model.tensors.at(node.name + ".weight");
    const int64_t columns = weight.shape[1];
    const int64_t taps = std::ssize(weight.values) / (weight.shape[0] * columns);
    for (int64_t i = 0; i < std::ssize(weight.values); ++i) {
      const int64_t group = i / (taps * columns) / (weight.shape[0] / node.AsConvolution()->groups);
      if (!survivors[map.units[node.inputs[0]][group * columns + i / taps % columns]]) weight.values[i] = 0;
    }
  }
  return model;
}

Model ExpectPruningToBeZeroing(const Model& model, double keep) {
  const Pruner pruner(model);
  const KeptUnits survivors = pruner.Choose({.keep = keep});
  Model pruned = pruner.Apply(survivors);
  const Vector wanted = Embed(WithZeroedReaders(model, pruner.Map(), survivors));
  const double limit = 2e-5 * MaxDifference(wanted, Vector(wanted.size()));
  EXPECT_LT(MaxDifference(Embed(pruned), wanted), limit);
  EXPECT_GT(MaxDifference(Embed(model), wanted), 10 * limit);
  EXPECT_LT(pruned.graph.NumParameters(), model.graph.NumParameters());
  return pruned;
}

TEST(Pruning, EqualsZeroingTheReadersWeightsInEveryFamily) {
  for (const char* pooling : {"statistics", "attentive", "multi-head", "multi-query"})
    ForEachSmallModel(pooling, [](const Model& model) { ExpectPruningToBeZeroing(model, 0.6); });
}

TEST(Pruning, HalvesTheOperationsOfTheMainNetworks) {
  for (const char* name : {"xvector", "ecapa-c512", "resnet34", "campplus"}) {
    SCOPED_TRACE(name);
    Model model = NetworkConfig(name).BuildModel(1);
    // Else the signal fades on its way through so many fresh layers.
    for (const ParameterSpec& spec : model.graph.Parameters()) {
      for (float& value : model.tensors.at(spec.name).values) value *= spec.shape.size() > 1 ? 2 : 1;
    }
    EXPECT_LE(MultiplyAddsPerSecond(ExpectPruningToBeZeroing(model, 0.6)), MultiplyAddsPerSecond(model) / 2);
  }
}

TEST(Pruning, ATimeStrideGivesTheNetworkThatHasItInItsConfig) {
  const Model model = SmallModel("resnet34 channels=4 blocks=1,1 stem-stride-time=2", "statistics");
  const Pruner pruner(model);
  EXPECT_EQ(Embed(pruner.Apply(pruner.Choose({}), 2)),
            Embed(SmallModel("resnet34 channels=4 blocks=1,1 stem-stride-time=4", "statistics")));
  const Model branching = SmallModel("repvgg-b0 channels=4,8 blocks=1,2", "statistics");
  const Pruner other(branching);
  EXPECT_THAT(ErrorOf([&] { other.Apply(other.Choose({}), 2); }), HasSubstr("--time-stride does not suit"));
}

TEST(Pruning, TakesFirstTheChannelsThatSayNothingOrThatNothingReads) {
  Model model = SmallModel("resnet34 channels=4 blocks=1", "statistics");
  model.tensors.at("layer1.0.bn1.weight").values[1] = 0;
  Vector& reader = model.tensors.at("layer1.0.conv2.weight").values;
  for (size_t i = 0; i < reader.size(); ++i) reader[i] *= i / 9 % 4 == 2 ? 0 : 1;
  const Pruner pruner(model);
  const Model pruned = pruner.Apply(pruner.Choose({.keep_by = {{"layer1.0.conv1", 0.5}}}));
  const Vector& biases = model.tensors.at("layer1.0.bn1.bias").values;
  EXPECT_THAT(pruned.tensors.at("layer1.0.bn1.bias").values, ElementsAre(biases[0], biases[3]));
}

}  // namespace
}  // namespace timbre
