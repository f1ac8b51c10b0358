#include "audio/spectrum.h"

#include <gtest/gtest.h>

#include <numeric>

#include "audio/codecs.h"
#include "audio/effects.h"
#include "audio/resample.h"
#include "audio/synthetic_voice.h"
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

TEST(SpeechSpectrum, NeitherACrudeResamplerNorClippingWidensTelephoneSpeech) {
  const Wave call = SimulateCodec(SynthesizeVoice(1, 1, 1, 4), LossyCodec::kMuLaw);
  std::vector<Wave> spoilt;
  for (const double rate : {16000, 44100, 48000}) {
    Wave& held = spoilt.emplace_back(Vector(), rate);
    for (const float sample : call.samples) held.samples.insert(held.samples.end(), 2, sample);
    held.samples = ConvertRate(held.samples, 16000, rate);
  }
  Wave& clipped = spoilt.emplace_back(ConvertRate(call.samples, 8000, 16000), 16000);
  // The second half is too quiet to be clipped.
  for (float& sample : std::span(clipped.samples).subspan(32000)) sample /= 5;
  const float limit = std::ranges::max(clipped.samples) / 3;
  for (float& sample : clipped.samples) sample = std::clamp(sample, -limit, limit);
  for (const Wave& wave : spoilt) {
    const SpeechSpectrum spectrum = SpeechSpectrum::Of(AudioView::Of(wave));
    EXPECT_EQ(spectrum.bandwidth_hz, 4000) << wave.rate;
    EXPECT_TRUE(spectrum.has_spurious_high_band) << wave.rate;
  }
  EXPECT_FALSE(SpeechSpectrum::Of(AudioView::Of(Bursts(8000, 16000))).has_spurious_high_band);
}

TEST(SpeechSpectrum, BeepsAreNoVoice) {
  Wave dialled{{}, 16000};
  Wave buzzer{{}, 16000};
  for (const double hz : {697, 770, 852, 941, 425, 620}) {
    for (const float sample : Tone(hz, 0.4).samples) dialled.samples.push_back(sample);
    for (const float sample : Tone(250, 0.4).samples) buzzer.samples.push_back(sample > 0 ? 5000 : -5000);
    for (Wave* wave : {&dialled, &buzzer}) wave->samples.resize(wave->samples.size() + 3200);
  }
  EXPECT_FALSE(SpeechSpectrum::Of(AudioView::Of(dialled)).is_voice);
  EXPECT_FALSE(SpeechSpectrum::Of(AudioView::Of(buzzer)).is_voice);
  EXPECT_TRUE(SpeechSpectrum::Of(AudioView::Of(SynthesizeVoice(1, 1, 1, 2))).is_voice);
}

TEST(AudioView, BelowKeepsTheLowerOfTwoTones) {
  const Wave low = Tone(1000, 1);
  Wave both = Tone(6000, 1);
  std::ranges::transform(both.samples, low.samples, both.samples.begin(), std::plus());
  EXPECT_LT(MaxDifference(AudioView::Of(both).Below(4000).read(4001, 999), std::span(low.samples).subspan(4001, 999)),
            20);
}

TEST(Codecs, KeepAToneAndItsLengthAtTheirOwnRate) {
  const Wave tone = Tone(500, 2);
  for (const auto& [codec, rate] :
       {std::pair(LossyCodec::kMuLaw, 8000), {LossyCodec::kGsm, 8000}, {LossyCodec::kMp3, 16000}}) {
    const Wave copy = SimulateCodec(tone, codec);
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
