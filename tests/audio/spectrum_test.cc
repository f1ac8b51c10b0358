#include "audio/spectrum.h"

#include <gtest/gtest.h>

#include <numeric>

#include "audio/codecs.h"
#include "audio/effects.h"
#include "audio/resample.h"
#include "support/samples.h"

namespace timbre {
namespace {

// White noise that comes and goes like syllables, with nothing above `top_hz`.
Wave Bursts(double top_hz, double rate) {
  Random random("bursts");
  Vector samples(static_cast<size_t>(4 * top_hz));
  AddGaussianNoise(samples, 3000, random);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] *= static_cast<float>(i * 10 / samples.size() % 2);
  return {ConvertRate(samples, 2 * top_hz, rate), rate};
}

double BandwidthOf(const Wave& wave) { return SpeechSpectrum::Of(AudioView::Of(wave)).bandwidth_hz; }

TEST(SpeechSpectrum, TheBandwidthIsTheSignalsAtAnySampleRate) {
  for (const double rate : {16000, 22050, 48000}) {
    for (const double top_hz : {2000, 4000, 6000, 8000}) EXPECT_EQ(BandwidthOf(Bursts(top_hz, rate)), top_hz) << rate;
  }
}

TEST(SpeechSpectrum, SteadyHissDoesNotWidenTelephoneSpeech) {
  Wave wave = Bursts(4000, 16000);
  Random random("hiss");
  AddGaussianNoise(wave.samples, 300, random);
  EXPECT_EQ(BandwidthOf(wave), 4000);
}

TEST(Codecs, KeepAToneAndItsLengthAtTheirOwnRate) {
  const Wave tone = Tone(500, 2);
  for (const auto& [codec, rate] :
       {std::pair(LossyCodec::kMuLaw, 8000), {LossyCodec::kGsm, 8000}, {LossyCodec::kMp3, 16000}}) {
    const Wave copy = ThroughCodec(tone, codec);
    EXPECT_EQ(copy.rate, rate);
    EXPECT_NEAR(copy.Seconds(), 2, 0.05);
    EXPECT_NEAR(Power(copy.samples) / Power(tone.samples), 1, 0.2);
    EXPECT_GT(MaxDifference(copy.samples, ConvertRate(tone.samples, tone.rate, rate)), 10);
  }
}

TEST(AudioView, AnyPartOfJoinedSpansIsThatPartOfTheirSamples) {
  Wave wave{Vector(30), 8000};
  std::iota(wave.samples.begin(), wave.samples.end(), 0);
  const AudioView joined = AudioView::Of(wave).Join({{2, 5}, {5, 6}, {10, 10}, {27, 30}});
  const Vector expected = {2, 3, 4, 5, 27, 28, 29};
  ASSERT_EQ(joined.num_samples, 7);
  for (int first = 0; first <= 7; ++first) {
    for (int end = first; end <= 7; ++end)
      EXPECT_EQ(joined.read(first, end - first), Vector(expected.begin() + first, expected.begin() + end));
  }
}

}  // namespace
}  // namespace timbre
