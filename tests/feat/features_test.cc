#include <complex>
#include <numbers>

#include "audio/synthetic_voice.h"
#include "feat/front_end.h"
#include "feat/kernel.h"
#include "feat/vad.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

TEST(Features, ASpectrogramIsTheLogPowerOfAPlainDft) {
  const Matrix noise = RandomMatrix(1, 500);
  // 512 takes the radix-4 passes, and 400 and 462 the others.
  for (const auto& [milliseconds, padded] :
       {std::pair(25.0F, true), std::pair(25.0F, false), std::pair(28.9F, false)}) {
    const FeatureOptions options{.type = FeatureType::kSpectrogram,
                                 .frame_length_ms = milliseconds,
                                 .remove_dc_offset = false,
                                 .preemphasis = 0,
                                 .window_type = WindowType::kRectangular,
                                 .round_to_power_of_two = padded,
                                 .use_energy = false};
    const Matrix features = ComputeFrames(FeatureTables(options), noise.Values());
    for (int bin = 0; bin < options.Dim(); ++bin) {
      std::complex<double> sum;
      for (int i = 0; i < options.FrameLength(); ++i)
        sum += double{noise(0, i)} * std::polar(1.0, -2 * std::numbers::pi * bin * i / options.FftLength());
      ASSERT_NEAR(features(0, bin), std::log(std::norm(sum)), 1e-3) << milliseconds << " ms, bin " << bin;
    }
  }
}

TEST(Features, EveryInstructionSetGivesTheSameBits) {
  if (UsableInstructionSets().size() == 1) GTEST_SKIP() << "this processor has only the baseline instructions";
  const Wave wave = SynthesizeVoice(1, 1, 1, 0.77);
  for (const FeatureType type : {FeatureType::kFbank, FeatureType::kMfcc, FeatureType::kSpectrogram}) {
    const FeatureTables tables({.type = type, .snip_edges = false});
    const Matrix baseline = ComputeFrames(tables, wave.samples, InstructionSet::kBaseline);
    for (const InstructionSet instructions : UsableInstructionSets())
      EXPECT_TRUE(ComputeFrames(tables, wave.samples, instructions) == baseline) << NameOf(instructions);
  }
}

TEST(Features, AFrameTakes400Samples) {
  const FrontEnd front_end({});
  EXPECT_EQ(front_end.Compute({Vector(400), 16000}, 0).Rows(), 1);
  EXPECT_THAT(ErrorOf([&] { front_end.Compute({Vector(399), 16000}, 0); }), HasSubstr("too short: 399 samples"));
}

TEST(Features, SilenceGivesTheLogOfEpsilon) {
  const Matrix features = FrontEnd({}).Compute({Vector(800), 16000}, 0);
  for (const float value : features.Values()) EXPECT_NEAR(value, -23 * std::numbers::ln2, 1e-5);
}

TEST(Features, DitherRepeatsWithItsSeed) {
  const FrontEnd front_end({.dither = 1});
  const Wave tone = Tone(440, 0.1);
  EXPECT_TRUE(front_end.Compute(tone, 1) == front_end.Compute(tone, 1));
  EXPECT_FALSE(front_end.Compute(tone, 1) == front_end.Compute(tone, 2));
}

TEST(Features, TheNoiseFloorIsTheMeanPowerOfThatMuchDither) {
  const Wave silence = Tone(440, 60, 16000, 0);
  const Matrix dithered = FrontEnd({.dither = 3, .use_log_fbank = false}).Compute(silence, 1);
  const Matrix floored = FrontEnd({.use_log_fbank = false, .noise_floor = 3}).Compute(silence, 1);
  for (int64_t band = 0; band < floored.Cols(); ++band) {
    double sum = 0;
    for (int64_t frame = 0; frame < dithered.Rows(); ++frame) sum += dithered(frame, band);
    EXPECT_NEAR(sum / dithered.Rows() / floored(0, band), 1, 0.06) << band;
  }
}

TEST(Normalization, RemovesTheMeanOfAWindowThatStaysInside) {
  const Matrix ramp(5, 1, {0, 1, 2, 3, 10});
  EXPECT_THAT(SlidingCmvn(ramp, {.window = 3, .center = true}).Values(), ElementsAre(-1, 0, 0, -2, 5));
}

TEST(Normalization, LeavesAConstantColumnAtZero) {
  Matrix features(2, 2, {7, 1, 7, 5});
  Normalize(features, Normalization::kMeanAndVariance);
  EXPECT_THAT(features.Values(), ElementsAre(0, -1, 0, 1));
}

TEST(Vad, ComparesEnergyWithAThresholdThatFollowsTheMean) {
  const Matrix energy(4, 1, {2, 9, 11, 18});  // The threshold is 5 + 10 / 2.
  const Vector voiced = DetectVoice(energy, {});
  EXPECT_THAT(voiced, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(SelectVoicedFrames(energy, voiced).Values(), ElementsAre(11, 18));
  EXPECT_THAT(ErrorOf([&] { SelectVoicedFrames(energy, Vector(4)); }), HasSubstr("no speech"));
  EXPECT_THAT(ErrorOf([&] { SelectVoicedFrames(energy, Vector(5)); }), HasSubstr("4 frames but 5"));
}

}  // namespace
}  // namespace timbre
