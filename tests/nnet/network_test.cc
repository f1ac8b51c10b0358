#include "nnet/network.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/conv2d.h>

#include <functional>

#include "arch/network_config.h"
#include "base/random.h"
#include "graph/builder.h"
#include "graph/weights.h"
#include "nnet/loss.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Body = std::function<Value(const Builder&, Value)>;

const Placement& Cpu() {
  static const Placement cpu({Device::kCpu, Precision::kFp32});
  return cpu;
}

Model ModelOf(int channels, const Body& body) {
  Model model;
  const Builder net(model.graph);
  net.Position("out", body(net, net.Apply(op::Input{.channels = channels}, {})));
  InitializeWeights(model, 0, 1);
  return model;
}

// One channel in; the mean over time of what `body` makes of it out.
float MeanOf(const Vector& frames, const Body& body, const TensorMap& tensors = {}) {
  Model model = ModelOf(1, [&](const Builder& net, Value x) {
    x = body(net, x);
    return net.Concat({x});
  });
  for (const auto& [name, tensor] : tensors) model.tensors[name] = tensor;
  const at::Tensor input = Cpu().ToDevice(frames, {1, std::ssize(frames), 1});
  return ToHost(Network(model, Cpu()).Forward(input, {}, model.graph.Position({}))).values[0];
}

Value Mean(const Builder& net, Value x) { return net.Apply(op::Mean{}, {x}); }

TEST(Operations, FollowTheirDefinitions) {
  EXPECT_FLOAT_EQ(MeanOf({1, 2, 6}, [](const Builder& net, Value x) { return net.Apply(op::Deviation{}, {x}); }),
                  std::sqrt(7.0F));
  // Segments of two frames have the means 2, 2, 6, 6 and 4.
  EXPECT_FLOAT_EQ(MeanOf({1, 3, 5, 7, 4},
                         [](const Builder& net, Value x) {
                           return Mean(net, net.Multiply(x, net.Apply(op::SegmentMean{.frames = 2}, {x})));
                         }),
                  (2 + 6 + 30 + 42 + 16) / 5.0F);
  // The weights are 1/4 and 3/4.
  EXPECT_FLOAT_EQ(
      MeanOf({0, std::log(3.0F)},
             [](const Builder& net, Value x) { return net.Apply(op::Mean{}, {x, net.Apply(op::Softmax{}, {x})}); }),
      0.75F * std::log(3.0F));
  // The query 0 weighs both values alike, and the query 1 gives the value 1 the weight e / (1 + e).
  EXPECT_FLOAT_EQ(
      MeanOf({0, 1}, [](const Builder& net, Value x) { return Mean(net, net.Apply(op::Attention{}, {x, x, x})); }),
      (0.5F + 1 / (1 + std::exp(-1.0F))) / 2);
  // Mirrored, the frames are 2, 1, 2, 4, 2; the kernel takes the first of three.
  const Body reflect = [](const Builder& net, Value x) {
    return Mean(
        net,
        net.Conv(
            "c", x,
            {.channels = 1, .kernel_time = 3, .pad_time = 1, .time_padding = op::Padding::kReflect, .bias = false}));
  };
  EXPECT_FLOAT_EQ(MeanOf({1, 2, 4}, reflect, {{"c.weight", {{1, 1, 3}, {1, 0, 0}}}}), 5 / 3.0F);
}

Value EveryOperation(const Builder& net, Value x) {
  x = net.Conv("reflect", x, {.channels = 8, .kernel_time = 5, .pad_time = 2, .time_padding = op::Padding::kReflect});
  x = net.Conv("square", net.Apply(op::Unfold{.frequencies = 4}, {x}),
               {.channels = 4, .kernel_time = 3, .kernel_freq = 3, .stride_time = 2, .pad_time = 1, .groups = 2});
  x = net.Layer("norm", net.Apply(op::Fold{}, {net.BatchNorm("bn", x)}), op::LayerNorm{});
  x = net.Add(x, net.Apply(op::Attention{.heads = 2}, {x, net.Linear("keys", x, 8), x}));
  x = net.Apply(op::Choice{.selected = 1}, {net.Linear("unused", x, 8), net.Apply(op::Dropout{.rate = 0.5}, {x})});
  x = net.Multiply(net.Conv("valid", x, {.channels = 8, .kernel_time = 2, .dilation_time = 2}),
                   net.Sigmoid(Mean(net, x)));
  x = net.Concat({net.Apply(op::Slice{.first = 1, .channels = 3}, {x}), net.Apply(op::SegmentMean{.frames = 4}, {x})});
  const Value weights = net.Apply(op::Softmax{}, {x});
  return net.Concat({Mean(net, x), net.Apply(op::Deviation{}, {x}), net.Apply(op::Mean{}, {x, weights}),
                     net.Apply(op::Deviation{}, {x, weights})});
}

TEST(Operations, NeverSeePaddingEvenIfItIsNan) {
  const Model model = ModelOf(3, EveryOperation);
  const Network network(model, Cpu());
  const std::vector<int64_t> lengths = {40, 23, 22, model.graph.MinFrames()};
  Matrix padded(4, 120, Vector(480, NAN));
  for (int i = 0; i < 4; ++i) std::ranges::copy(RandomMatrix(lengths[i], 3).Values(), padded.Row(i).begin());
  const Value output = model.graph.Position({});
  const at::Tensor together = network.Forward(Cpu().ToDevice(padded.Values(), {4, 40, 3}), lengths, output);
  for (int i = 0; i < 4; ++i) {
    const at::Tensor alone = network.Forward(Cpu().ToDevice(padded.Row(i), {1, lengths[i], 3}), {}, output);
    EXPECT_LT(MaxDifference(ToHost(alone).values, ToHost(together[i]).values), 1e-5) << lengths[i] << " frames";
  }
}

// In double precision LibTorch uses plain loops, and in single precision oneDNN's generated code.
TEST(Operations, ConvolutionGradientsMatchPlainLoopsForAnyShape) {
  Random random(1);
  const auto draw = [&](int low, int high) { return low + static_cast<int>(random.Below(high - low + 1)); };
  for (int trial = 0; trial < 300; ++trial) {
    const int channels = draw(1, 20);
    const int kernel = draw(0, 1) * 2 + 1;
    const op::Conv conv{.channels = draw(1, 20),
                        .kernel_time = kernel,
                        .kernel_freq = kernel,
                        .stride_time = draw(1, 2),
                        .stride_freq = draw(1, 2),
                        .pad_time = draw(0, 3) / 3,
                        .pad_freq = draw(0, 3) / 3,
                        .bias = false};
    const Model model = ModelOf(channels * 12, [&](const Builder& net, Value x) {
      x = net.Conv("c", net.Apply(op::Unfold{.frequencies = 12}, {x}), conv);
      return Mean(net, net.Apply(op::Fold{}, {net.Multiply(x, x)}));
    });
    const Network network(model, Cpu());
    const at::Tensor weight = network.Tensors().at("c.weight").requires_grad_();
    const at::Tensor input = Cpu().ToDevice(RandomMatrix(4L * 30, channels * 12L).Values(), {4, 30, channels * 12L});
    network.ForwardInTraining(input, {model.graph.Position({})}, {})[0].sum().backward();

    const at::Tensor exact = weight.detach().to(at::kDouble).requires_grad_();
    const at::Tensor image = input.to(at::kDouble).transpose(1, 2).reshape({4, channels, 12, 30}).contiguous();
    at::conv2d(image, exact, {}, {conv.stride_freq, conv.stride_time}, {conv.pad_freq, conv.pad_time})
        .square()
        .mean(3)
        .sum()
        .backward();
    ASSERT_LT(MaxDifference(ToHost(weight.grad()).values, ToHost(exact.grad()).values), 1e-3) << "trial " << trial;
  }
}

// The embeddings, and then each tensor's gradient, or for a statistic its new value.
std::map<std::string, Vector> TrainingResults(const Model& model, Precision precision, const TrainingMode& mode) {
  const Placement placement({Device::kCpu, precision});
  const Network network(model, placement);
  for (const ParameterSpec& spec : model.graph.Parameters())
    network.Tensors().at(spec.name).requires_grad_(spec.trained);
  const at::Tensor input = placement.ToDevice(RandomMatrix(9L * 37, 16).Values(), {9, 37, 16});
  const at::Tensor output =
      network.ForwardInTraining(input, {model.graph.Position(model.graph.TrainingPosition())}, mode)[0];
  output.mul(placement.ToDevice(RandomMatrix(9, output.size(1)).Values(), output.sizes())).sum().backward();
  std::map<std::string, Vector> results = {{"output", ToHost(output).values}};
  for (const auto& [name, tensor] : network.Tensors()) {
    Vector& all = results[tensor.requires_grad() ? "gradients" : "statistics"];
    std::ranges::copy(ToHost(tensor.requires_grad() ? tensor.grad() : tensor).values, std::back_inserter(all));
  }
  return results;
}

Model Narrow(const std::string& arch, const Settings& settings) {
  NetworkConfig config(arch);
  config.Set({"num-mel-bins", "16"});
  for (const auto& [name, value] : settings) config.Set({name, value});
  return config.BuildModel(1);
}

TEST(Training, FusedKernelsAgreeWithLibTorchsOwnOperations) {
  for (const Model& model : {Narrow("xvector", {{"channels", "19"}, {"pooled-channels", "530"}}),
                             Narrow("ecapa-c512", {{"channels", "24"}, {"pooled-channels", "35"}}),
                             Narrow("resnet34", {{"channels", "5"}, {"blocks", "2,1"}}),
                             // These are wide enough for Winograd's method.
                             Narrow("xvector", {{"channels", "70"}, {"pooled-channels", "30"}}),
                             Narrow("resnet34", {{"channels", "34"}, {"blocks", "1"}})}) {
    const auto plain = TrainingResults(model, Precision::kFp32, {.fuse = false});
    for (const auto& [name, values] : TrainingResults(model, Precision::kFp32, {})) {
      EXPECT_LT(MaxDifference(values, plain.at(name)), 1e-3 * std::ranges::max(values)) << model.architecture << name;
      EXPECT_GT(Cosine(values, plain.at(name)), 0.999999) << model.architecture << name;
    }
    for (const auto& [name, values] : TrainingResults(model, Precision::kBf16, {}))
      EXPECT_GT(Cosine(values, plain.at(name)), name == "gradients" ? 0.9 : 0.999) << model.architecture << name;
  }
}

// With frames of 1, x + x is 1 where the branch is dropped, and 1 + 1 / (1 - p) where it is kept.
TEST(Training, DropoutAndLayerDropKeepTheExpectedValue) {
  Model model = ModelOf(1, [](const Builder& net, Value x) {
    return net.Linear("last", Mean(net, net.Add(x, net.Conv("branch", x, {.channels = 1, .bias = false}))), 1);
  });
  for (auto& [name, tensor] : model.tensors) tensor.values = {name.ends_with("weight") ? 1.0F : 0.0F};
  const auto outputs = [&](const TrainingMode& mode) {
    const at::Tensor input = Cpu().ToDevice(Vector(8000, 1), {4000, 2, 1});
    return ToHost(Network(model, Cpu()).ForwardInTraining(input, {model.graph.Position({})}, mode)[0]).values;
  };
  const Vector skipped = outputs({.layer_drop = 0.75});
  EXPECT_THAT(skipped, testing::Each(testing::AnyOf(1, 5)));
  EXPECT_NEAR(std::ranges::count(skipped, 1), 3000, 150);
  const Vector dropped = outputs({.dropout = 0.75});
  EXPECT_THAT(dropped, testing::Each(testing::AnyOf(0, 8)));
  EXPECT_NEAR(std::ranges::count(dropped, 0), 3000, 150);
}

double LossOf(const LossOptions& options, const Vector& embedding, double margin) {
  const at::Tensor input = Cpu().ToDevice(embedding, {1, 2}).requires_grad_();
  const at::Tensor classifier = Cpu().ToDevice(Vector{2, 0, 0, 3}, {2, 2}).requires_grad_();
  const at::Tensor loss =
      ComputeLoss(options, input, classifier, Cpu().ToDevice(std::vector<int64_t>{0}), {margin}).loss;
  loss.backward();
  EXPECT_TRUE(AllFinite<float>(ToHost(input.grad()).values) && AllFinite<float>(ToHost(classifier.grad()).values));
  return loss.item<double>();
}

TEST(Loss, FollowsItsFormula) {
  const auto cross_entropy = [](double right, double wrong) { return std::log1p(std::exp(wrong - right)); };
  EXPECT_NEAR(LossOf({LossType::kSoftmax}, {3, 4}, 0), cross_entropy(6, 12), 1e-5);
  EXPECT_NEAR(LossOf({LossType::kAam, 10}, {3, 4}, 0.2), cross_entropy(10 * std::cos(std::acos(0.6) + 0.2), 8), 1e-5);
}

TEST(Loss, StaysFiniteWhereTheCosineIsOneOrMinusOneOrUndefined) {
  for (const Vector& embedding : {Vector{1, 0}, Vector{-1, 0}, Vector{0, 0}})
    EXPECT_TRUE(std::isfinite(LossOf({}, embedding, 0.2)));
}

}  // namespace
}  // namespace timbre
