// The CPU engine beside LibTorch, with every set of kernels that this processor runs.
#include "arch/network_config.h"
#include "base/random.h"
#include "convert/transforms/fold.h"
#include "engine/calibration.h"
#include "engine/cpu_executor.h"
#include "engine/kernels.h"
#include "engine/live_network.h"
#include "extract/executors.h"
#include "support/networks.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using engine::CpuExecutor;

Vector Embed(const Executor& executor, const Matrix& features, int num_threads = 1) {
  const Matrix rows = executor.Run(std::array{&features}, num_threads);
  return {rows.Values().begin(), rows.Values().end()};
}

// Relative to the largest of `wanted`.
double Gap(const Vector& got, const Vector& wanted) {
  return AllFinite<float>(got) ? MaxDifference(got, wanted) / MaxDifference(wanted, Vector(wanted.size())) : INFINITY;
}

void ExpectLibTorchsResults(const Model& model, const std::vector<int64_t>& lengths, bool with_onednn,
                            double int8_limit = 0.05) {
  const auto torch = NewExecutor(model, {Device::kCpu, Precision::kFp32}, ExecutorKind::kLibTorch, 1);
  std::vector<Matrix> inputs;
  std::vector<Vector> wanted;
  for (const int64_t length : lengths) {
    inputs.push_back(RandomMatrix(std::max(length, model.graph.MinFrames()), kSmallBands, length));
    wanted.push_back(Embed(*torch, inputs.back()));
  }
  Model folded = FoldForInference(model, {});
  folded.calibration = engine::Calibrate(folded, inputs, engine::ChosenKernels());
  const auto check = [&](const engine::Kernels& kernels, bool use_onednn) {
    for (const auto& [precision, limit] :
         {std::pair(Precision::kFp32, 3e-5), {Precision::kBf16, 0.03}, {Precision::kInt8, int8_limit}}) {
      const CpuExecutor executor(folded, precision, use_onednn, kernels, 3);
      for (size_t i = 0; i < inputs.size(); ++i) {
        SCOPED_TRACE(Format("{}, {} frames", executor.Describe(), inputs[i].Rows()));
        const Vector embedding = Embed(executor, inputs[i]);
        EXPECT_LT(Gap(embedding, wanted[i]), limit);
        if (i == 0) {
          EXPECT_EQ(Embed(executor, inputs[i], 3), embedding) << "on three threads";
        }
      }
    }
  };
  for (const InstructionSet instructions : UsableInstructionSets()) check(engine::KernelsFor(instructions), false);
  if (with_onednn && TIMBRE_HAS_ONEDNN) check(engine::ChosenKernels(), true);
}

class EnginePooling : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(, EnginePooling,
                         testing::Values("mean", "deviation", "statistics", "attentive", "multi-head", "multi-query"));

TEST_P(EnginePooling, GivesLibTorchsEmbeddingForEveryFamily) {
  ForEachSmallModel(GetParam(), [](const Model& model) { ExpectLibTorchsResults(model, {133, 1, 50}, false); });
}

Model FromLayers(const std::vector<std::string>& layers) {
  NetworkConfig config("layers");
  config.Set({"num-mel-bins", std::to_string(kSmallBands)});
  for (const std::string& layer : layers) config.Set({"layer", layer});
  return config.BuildModel(1);
}

// Half of them are wide enough for Winograd.
std::vector<std::string> RandomConvolution(Random& random) {
  const auto any = [&](std::initializer_list<int> values) {
    return std::data(values)[random.Below(std::ssize(values))];
  };
  const bool wide = any({0, 1}) == 1;
  const bool has_frequency = any({0, 1}) == 1;
  const int groups = wide ? 1 : any({1, 1, 2, 3, 20});
  const int inputs = wide ? any({96, 99}) : groups * any({1, 1, 3, 8});
  const int outputs = wide ? any({32, 70}) : groups * any({1, 1, 2, 17});
  const std::array<const char*, 4> paddings = {"zeros", "reflect", "zeros-before", "zeros-after"};
  std::string conv =
      Format("conv channels={} groups={} kernel-time={} stride-time={} dilation-time={} pad-time={} time-padding={}",
             outputs, groups, wide ? 3 : any({1, 2, 3, 5}), wide ? 1 : any({1, 2, 3}), any({1, 2, 3}), any({0, 1, 3}),
             paddings[random.Below(4)]);
  if (has_frequency) {
    conv += Format(" kernel-freq={} stride-freq={} dilation-freq={} pad-freq={}", any({1, 2, 3}), any({1, 2}),
                   any({1, 2}), any({0, 1, 2}));
  }
  return {has_frequency ? "unfold frequencies=6" : "scale",
          Format("linear channels={}", inputs + 5),
          "activation function=relu",
          Format("slice first=2 channels={}", inputs),
          conv,
          "activation function=tanh",
          "pool pooling=statistics"};
}

TEST(Engine, GivesLibTorchsResultForAnyConvolution) {
  Random random("convolutions");
  for (int trial = 0; trial < 60; ++trial) {
    const std::vector<std::string> layers = RandomConvolution(random);
    SCOPED_TRACE(Join(layers));
    ExpectLibTorchsResults(FromLayers(layers), {trial % 6 == 0 ? 700 : 40 + trial, 14}, trial % 3 == 0);
  }
}

TEST(Engine, GivesLibTorchsResultForProductsThatAreLargeEnoughForStrassen) {
  constexpr double kInt8LimitOfOneFrame = 0.1;  // No pooling averages its rounding away.
  for (const char* conv :
       {"linear channels=531", "conv channels=512 kernel-time=2 stride-time=2 dilation-time=3 pad-time=1"}) {
    ExpectLibTorchsResults(FromLayers({"linear channels=514", conv, "activation function=gelu", "pool pooling=mean"}),
                           {151, 1, 14}, false, kInt8LimitOfOneFrame);
  }
}

TEST(Engine, GivesLibTorchsResultForTheLayersOfASegmentationNetwork) {
  for (const int hidden : {1, 7, 32}) {
    const std::string lstm = Format("lstm hidden={}", hidden);
    ExpectLibTorchsResults(FromLayers({"linear channels=1", "instance-norm", "conv channels=5 kernel-time=3", "abs",
                                       "max-pool frames=3 stride=2", "instance-norm", "activation function=leaky-relu",
                                       lstm, lstm, "pool"}),
                           {300, 31, 150}, false);
  }
}

TEST(Engine, GivesLibTorchsResultForEachFunction) {
  for (const char* function : {"sigmoid", "tanh", "silu", "gelu", "gelu-tanh", "relu20"}) {
    SCOPED_TRACE(function);
    for (const char* scale : {"scale scale=3", "scale scale=60"}) {
      ExpectLibTorchsResults(
          FromLayers({"linear channels=21", scale, Format("activation function={}", function), "pool"}), {200}, false);
    }
  }
}

// Weights of one sign and inputs at the top of their range are the worst case for sums in 16 bits.
TEST(Engine, Int8SumsDoNotOverflow) {
  for (const char* layer : {"conv channels=40", "conv channels=40 kernel-time=3", "conv channels=40 groups=4"}) {
    for (const float weight : {0.01F, -0.01F}) {
      Model model = FoldForInference(
          FromLayers({"linear channels=96", "activation function=tanh", layer, "pool pooling=mean"}), {});
      for (auto& [name, tensor] : model.tensors) std::ranges::fill(tensor.values, tensor.shape[0] == 40 ? weight : 1);
      const std::array features = {Matrix(30, kSmallBands, Vector(30 * kSmallBands, 1))};
      model.calibration = engine::Calibrate(model, features, engine::ChosenKernels());
      const Vector wanted = Embed(CpuExecutor(model, Precision::kFp32, false, engine::ChosenKernels()), features[0]);
      for (const InstructionSet instructions : UsableInstructionSets()) {
        const CpuExecutor int8(model, Precision::kInt8, false, engine::KernelsFor(instructions));
        EXPECT_LT(Gap(Embed(int8, features[0]), wanted), 0.01) << layer << ", " << int8.Describe();
      }
    }
  }
}

void ExpectLiveToEqualWhole(const Model& model) {
  const CpuExecutor executor(FoldForInference(model, {}), Precision::kFp32, false, engine::ChosenKernels());
  engine::LiveNetwork live(executor.Plan());
  const Matrix features = RandomMatrix(200, kSmallBands);
  Random random("parts");
  for (int64_t done = 0; done < features.Rows();) {
    const int64_t count = std::min(1 + random.Below(done % 2 == 0 ? 3 : 40), features.Rows() - done);
    live.Accept(features.RowRange(done, count));
    done += count;
    if (done < model.graph.MinFrames() + 8) continue;
    ASSERT_LT(Gap(live.Embedding(), Embed(executor, features.RowRange(0, done))), 3e-5) << done << " frames";
  }
}

TEST_P(EnginePooling, LiveGivesAtEachMomentWhatTheFramesSoFarGive) {
  for (const char* line : {"xvector channels=96 pooled-channels=24", "resnet34 channels=16 blocks=1,2",
                           "xvector-factorised stem-channels=16 channels=16 bottleneck=8 pooled-channels=24",
                           "eres2net-aug channels=4 blocks=1,1,1 expansion=2"}) {
    SCOPED_TRACE(line);
    ExpectLiveToEqualWhole(SmallModel(line + std::string(" pooling-context=false"), GetParam()));
  }
}

TEST(Engine, LiveTakesAnyConvolution) {
  Random random("live");
  for (int trial = 0; trial < 40; ++trial) {
    const std::vector<std::string> layers = RandomConvolution(random);
    SCOPED_TRACE(Join(layers));
    ExpectLiveToEqualWhole(FromLayers(layers));
  }
}

TEST(Engine, LiveNamesTheOperationThatSeesFarFrames) {
  for (const auto& [line, cause] : {std::pair("resnet34 channels=4 blocks=1 se-ratio=2", "mean after \"layer1.0."),
                                    {"conformer channels=16 blocks=1", "operation attention"}}) {
    const CpuExecutor executor(FoldForInference(SmallModel(line, "mean"), {}), Precision::kFp32, false,
                               engine::ChosenKernels());
    EXPECT_THAT(ErrorOf([&] { engine::LiveNetwork{executor.Plan()}; }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace timbre
