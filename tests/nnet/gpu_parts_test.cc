// Our GPU kernels, on the host's threads, against LibTorch's operators and the CPU's front end.
#include <ATen/TensorOperators.h>
#include <dlfcn.h>

#include "nnet/custom_operators.h"
#include "nnet/gpu_batches.h"
#include "nnet/network.h"
#include "support/networks.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "train/data/chunks.h"
#include "train/data/sampler.h"
#include "train/objective/device_front_end.h"

namespace timbre {
namespace {

Placement Cpu(GpuParts own = {}) {
  Placement cpu({Device::kCpu, Precision::kFp32});
  cpu.own = own;
  return cpu;
}

at::Tensor Drawn(at::IntArrayRef shape, uint64_t seed) {
  return Cpu().ToDevice(RandomMatrix(1, c10::multiply_integers(shape), seed).Values(), shape);
}

double Difference(const at::Tensor& a, const at::Tensor& b) {
  return MaxDifference(ToHost(a).values, ToHost(b).values);
}

TEST(GpuKernels, PoolingHasTheValuesAndGradientsOfItsFormula) {
  const std::vector<int64_t> lengths = {7, 4, 1};
  for (const bool weighted : {false, true}) {
    // More channels than one thread group takes, and weights that do not add up to 1.
    const at::Tensor x = Drawn({3, 260, 2, 7}, 1).requires_grad_();
    const at::Tensor weights = (Drawn({3, 1, 2, 7}, 2).abs() / 5).requires_grad_();
    const at::Tensor pull = Drawn({2, 3, 260, 2, 1}, 3);
    const auto [mean, variance] = MaskedMoments(x, weighted ? weights : at::Tensor(), Cpu().ToDevice(lengths));
    (mean * pull[0] + variance * pull[1]).sum().backward();
    const at::Tensor x_gradient = std::exchange(x.mutable_grad(), {});
    const at::Tensor weight_gradient = std::exchange(weights.mutable_grad(), {});
    for (int i = 0; i < 3; ++i) {
      const at::Tensor own = x[i].narrow(2, 0, lengths[i]);
      const at::Tensor shares = weighted ? weights[i].narrow(2, 0, lengths[i]) : own.new_ones({}) / lengths[i];
      const at::Tensor first = (own * shares).sum(2, true);
      const at::Tensor second = ((own - first).square() * shares).sum(2, true);
      EXPECT_LT(Difference(first, mean[i]), 1e-5);
      EXPECT_LT(Difference(second, variance[i]), 1e-5);
      (first * pull[0][i] + second * pull[1][i]).sum().backward();
    }
    EXPECT_LT(Difference(x.grad(), x_gradient), 1e-4);
    if (!weighted) continue;
    EXPECT_LT(Difference(weights.grad(), weight_gradient), 1e-3);
  }
}

TEST(GpuKernels, PoolingServesEveryNetworkOnPaddedItems) {
  for (const char* pooling : {"statistics", "attentive", "multi-query"}) {
    ForEachSmallModel(pooling, [](const Model& model) {
      const at::Tensor features = Drawn({2, 60, kSmallBands}, 1);
      features[1].slice(0, 47).fill_(NAN);
      const auto embed = [&](GpuParts own) {
        return Network(model, Cpu(own)).Forward(features, {60, 47}, model.graph.Position({}));
      };
      EXPECT_LT(Difference(embed({}), embed({.pooling = true})), 2e-5);
    });
  }
}

TEST(GpuKernels, TheMarginLossHasLibTorchsValueAndGradient) {
  const at::Tensor classifier = Drawn({11, 16}, 2);
  const at::Tensor labels = Cpu().ToDevice(std::vector<int64_t>{0, 1, 10, 5, 5});
  for (const LossType type : {LossType::kAam, LossType::kAm, LossType::kSoftmax}) {
    for (const double smoothing : {0.0, 0.1}) {
      const LossOptions options{.type = type, .label_smoothing = smoothing};
      std::vector<at::Tensor> gradients;
      std::vector<LossResult> results;
      for (const bool own : {false, true}) {
        // One item is near its class, and one so far that the margin would take it past pi.
        const at::Tensor embeddings = Drawn({5, 16}, 1);
        embeddings[0].add_(classifier[0], 3);
        embeddings[1].sub_(classifier[1], 20);
        results.push_back(ComputeLoss(options, embeddings.requires_grad_(), classifier, labels, {0.3}, 2, own));
        results.back().loss.backward();
        gradients.push_back(embeddings.grad());
      }
      EXPECT_NEAR(results[1].loss.item<double>() / results[0].loss.item<double>(), 1, 1e-5);
      EXPECT_EQ(results[0].num_correct.item<int64_t>(), results[1].num_correct.item<int64_t>());
      EXPECT_LT(Difference(gradients[0], gradients[1]), 1e-5);
    }
  }
}

class DeviceFeatures : public Sandbox {};

TEST_F(DeviceFeatures, AreThoseOfTheCpuUnderEveryAugmentation) {
  WriteVoices("train", 3, 4);
  const DataDir data = DataDir::Read("train", InputKind::kAuto);
  // Some chunks are longer than their utterances, and some are loud enough to be turned down.
  const ChunkOptions options{
      .batch_size = 12,
      .chunk_frames = 100,
      .dither = 1,
      .augment = {.noise = "synthetic", .rirs = "simulated", .volume_db = {-10, 30}, .telephone_probability = 0.2},
      .spec_augment = {.probability = 0.5}};
  for (int kind = 0; kind < 4; ++kind) {
    const FrontEndOptions front_end{
        {.frame_length_ms = kind == 3 ? 10.0F : 25.0F, .snip_edges = kind != 1, .remove_dc_offset = kind != 2},
        static_cast<Normalization>(kind)};
    const ChunkMaker maker(data, front_end, options);
    ASSERT_TRUE(maker.SuitsDevice());
    const BatchPlan plan = Sampler(data, options).Plan(kind);
    const Batch expected = maker.MakeBatch(plan);
    const Batch raw = maker.MakeRawBatch(plan);
    EXPECT_EQ(raw.whole_frames, expected.whole_frames);
    const Tensor got = ToHost(DeviceFrontEnd(front_end, Cpu()).Compute(raw.raw, raw.frames));
    EXPECT_LT(MaxDifference(got.values, expected.features.Values()), 5e-3) << kind;
  }
  EXPECT_FALSE(ChunkMaker(data, {{.type = FeatureType::kMfcc}}, options).SuitsDevice());
}

TEST(GpuBatches, LengthsFallIntoFewBucketsAndGrowLittle) {
  std::set<int64_t> lengths;
  for (int64_t frames = 1; frames < 16384; ++frames) {
    lengths.insert(BucketLength(frames));
    ASSERT_GE(BucketLength(frames), frames);
    ASSERT_LE(BucketLength(frames), frames * 9 / 8);
  }
  EXPECT_LT(lengths.size(), 100);
}

TEST(GpuBatches, ABatchThatDoesNotFitIsHalvedAndSoAreLaterOnes) {
  BatchLimit limit;
  std::vector<int64_t> done;
  int failures = 0;
  const auto run = [&](int64_t items, int64_t frames) {
    limit.InParts<std::bad_alloc>(items, frames, [&](int64_t first, int64_t count) {
      if (count * frames > 300 && ++failures > 0) throw std::bad_alloc();
      for (int64_t i = 0; i < count; ++i) done.push_back(first + i);
    });
  };
  run(9, 100);
  run(3, 100);
  EXPECT_THAT(done, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 2));
  EXPECT_EQ(failures, 2);
  EXPECT_THROW(run(2, 400), std::bad_alloc);
}

// The stand-in would show nothing if it let these pass.
TEST(StandInDeviceDeathTest, RefusesTensorsOfTheHostAndReadsByIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto on_device = [] {
    EXPECT_NE(dlopen(TIMBRE_STAND_IN_DEVICE, RTLD_NOW), nullptr);
    return Placement({Device::kCuda, Precision::kFp32}).ToDevice(Vector(3), {3});
  };
  const auto mix_devices = [&] {
    std::cerr << ErrorOf([&] { WithTorchErrors([&] { return on_device() + Cpu().ToDevice(Vector(3), {3}); }); });
    std::_Exit(0);
  };
  EXPECT_EXIT(mix_devices(), testing::ExitedWithCode(0), "two devices|was given a tensor on the CPU");
  EXPECT_EXIT(std::cerr << *on_device().const_data_ptr<float>(), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace timbre
