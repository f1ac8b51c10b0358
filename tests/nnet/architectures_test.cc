// Small members of every family. tests/pytorch/export_test.py takes them through every pooling, and at full size.
#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>

#include "convert/transforms/fold.h"
#include "nnet/loss.h"
#include "nnet/network.h"
#include "support/networks.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "train/optimizer/semi_orthogonal.h"

namespace timbre {
namespace {

const Placement& Cpu() {
  static const Placement cpu({Device::kCpu, Precision::kFp32});
  return cpu;
}

Vector Embed(const Model& model, std::span<const float> frames) {
  const at::Tensor input = Cpu().ToDevice(frames, {1, std::ssize(frames) / kSmallBands, kSmallBands});
  return ToHost(Network(model, Cpu()).Forward(input, {}, model.graph.Position({}))).values;
}

class EveryFamily : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Poolings, EveryFamily,
                         testing::Values("mean", "deviation", "statistics", "attentive", "multi-head", "multi-query"));

TEST_P(EveryFamily, GivesInAPaddedBatchWhatItGivesAloneAndFolded) {
  ForEachSmallModel(GetParam(), [](const Model& model) {
    const std::vector<int64_t> lengths = {60, 47, 42, model.graph.MinFrames()};
    Matrix padded(4, 60 * kSmallBands, Vector(kSmallBands * 60 * 4, NAN));
    for (int i = 0; i < 4; ++i)
      std::ranges::copy(RandomMatrix(lengths[i], kSmallBands).Values(), padded.Row(i).begin());
    const at::Tensor together =
        Network(model, Cpu())
            .Forward(Cpu().ToDevice(padded.Values(), {4, 60, kSmallBands}), lengths, model.graph.Position({}));
    const Model folded = FoldForInference(model, {});
    for (int i = 0; i < 4; ++i) {
      const std::span<const float> frames = padded.Row(i).first(lengths[i] * kSmallBands);
      const Vector alone = Embed(model, frames);
      ASSERT_TRUE(AllFinite<float>(alone));
      EXPECT_LT(MaxDifference(alone, ToHost(together[i]).values), 2e-5) << lengths[i] << " frames";
      EXPECT_LT(MaxDifference(alone, Embed(folded, frames)), 2e-5) << lengths[i] << " frames";
    }
  });
}

TEST_P(EveryFamily, LowersItsLossInAFewStepsThatReachEveryTensor) {
  ForEachSmallModel(GetParam(), [](const Model& model) {
    const Network network(model, Cpu());
    for (const ParameterSpec& spec : model.graph.Parameters())
      network.Tensors().at(spec.name).requires_grad_(spec.trained);
    const at::Tensor input = Cpu().ToDevice(RandomMatrix(4L * 40, kSmallBands).Values(), {4, 40, kSmallBands});
    const at::Tensor classifier = Cpu().ToDevice(RandomMatrix(4, 16, 1).Values(), {4, 16});
    std::vector<double> losses;
    for (int step = 0; step < 6; ++step) {
      const at::Tensor embeddings = network.ForwardInTraining(input, {model.graph.Position({})}, {})[0];
      const at::Tensor loss =
          ComputeLoss({}, embeddings, classifier, Cpu().ToDevice(std::vector<int64_t>{0, 1, 2, 3}), {0}).loss;
      loss.backward();
      losses.push_back(loss.item<double>());
      const c10::AutoGradMode no_gradients(false);
      for (const auto& [name, tensor] : network.Tensors()) {
        if (!tensor.requires_grad()) continue;
        ASSERT_TRUE(tensor.grad().defined()) << name;
        tensor.sub_(tensor.grad().sign(), 0.001);
        tensor.grad().zero_();
      }
    }
    EXPECT_LT(losses.back(), losses.front());
  });
}

TEST(SemiOrthogonalWeights, ComeToHaveOrthogonalRowsOfOneLength) {
  const Model model =
      SmallModel("xvector-factorised stem-channels=16 channels=16 bottleneck=8 pooled-channels=24", "mean");
  const Network network(model, Cpu());
  const TensorRoles roles = TensorRoles::Of(model, {});
  for (int step = 0; step < 50; ++step) KeepSemiOrthogonal(model.graph, network.Tensors(), roles);
  int constrained = 0;
  for (const Node& node : model.graph.Nodes()) {
    const auto* conv = std::get_if<op::Conv>(&node.operation);
    if (conv == nullptr) continue;
    const at::Tensor rows = network.Tensors().at(node.name + ".weight").flatten(1);
    const at::Tensor products = rows.mm(rows.t());
    const at::Tensor off = products.div(products.diag().mean()).sub(products.new_ones(rows.size(0)).diag());
    EXPECT_EQ(off.abs().max().item<float>() < 1e-4, conv->semi_orthogonal) << node.name;
    constrained += conv->semi_orthogonal ? 1 : 0;
  }
  EXPECT_GT(constrained, 0);
}

TEST(Folding, LeavesRepVggOneConvolutionABlock) {
  for (const char* dilated : {"false", "true"}) {
    const std::string keys = Format("repvgg-a0 channels=4,8 blocks=2,2 groups=2 dilated-branch={}", dilated);
    const Model folded = FoldForInference(SmallModel(keys, "mean"), {});
    const Model written_so = SmallModel(keys + " folded=true", "mean");
    EXPECT_EQ(folded.graph.Nodes().size(), written_so.graph.Nodes().size());
    EXPECT_EQ(folded.graph.NumParameters(), written_so.graph.NumParameters());
  }
}

}  // namespace
}  // namespace timbre
