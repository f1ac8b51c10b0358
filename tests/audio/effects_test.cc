#include "audio/effects.h"

#include <cmath>
#include <numeric>

#include "audio/resample.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

Vector Noise(int64_t count, uint64_t seed) {
  const Matrix row = RandomMatrix(1, count, seed);
  return {row.Values().begin(), row.Values().end()};
}

double Decibels(double ratio) { return 10 * std::log10(ratio); }

TEST(Effects, ReverberationIsTheConvolutionFromTheDirectSound) {
  for (const auto& [length, taps] : {std::pair(9000, 50), std::pair(300, 1000), std::pair(2, 7), std::pair(4096, 1)}) {
    Vector samples = Noise(length, 1);
    Vector response = Noise(taps, 2);
    const int delay = taps / 3;
    response[delay] = -10;
    Vector expected(length);
    for (int i = 0; i < length; ++i) {
      for (int tap = std::max(0, i + delay - length + 1); tap < std::min(taps, i + delay + 1); ++tap)
        expected[i] += response[tap] * samples[i + delay - tap];
    }
    SetPower(expected, Power(samples));
    Reverberate(samples, response);
    EXPECT_LT(MaxDifference(samples, expected), 1e-4) << length << " samples, " << taps << " taps";
  }
}

TEST(Effects, AChangeOfSpeedIsSoxrs) {
  for (const double speed : {0.9, 1.1, 0.95, 0.8, 1.25, 0.5}) {
    for (const int length : {1, 300, 32'250, 100'000}) {
      // soxr's first stage drops what rings before the first sample, so the audio starts with silence.
      Vector samples = Noise(length, 1);
      samples.insert(samples.begin(), 120, 0);
      const Vector changed = Resample({samples, 16000}, 16000, speed).samples;
      const Vector expected = ConvertRate(samples, 16000 * speed, 16000);
      ASSERT_EQ(changed.size(), expected.size()) << speed << ", " << length << " samples";
      EXPECT_LT(MaxDifference(changed, expected), 1e-5 * Peak(samples)) << speed << ", " << length << " samples";
    }
  }
}

TEST(Effects, ASimulatedRoomDecaysBySixtyDecibels) {
  Random random("rooms");
  for (int room = 0; room < 20; ++room) {
    const Vector response = SimulateRoom(16000, random);
    const size_t quarter = response.size() / 4;
    const std::span all(response);
    // 30 dB over half of its length, and up to 10 more as the high frequencies go.
    EXPECT_NEAR(Decibels(Power(all.subspan(quarter, quarter)) / Power(all.last(quarter))), 33, 7);
    EXPECT_EQ(std::ranges::max_element(response), response.begin());
  }
}

TEST(Effects, TheTelephoneBandIsAButterworthFilters) {
  const auto gain = [](double hz) {
    const Wave tone = Tone(hz, 1);
    return Decibels(Power(std::span<const float>(TelephoneBand(tone).samples).subspan(4000, 8000)) /
                    Power(tone.samples));
  };
  EXPECT_NEAR(gain(1000), 0, 0.1);
  EXPECT_NEAR(gain(300), -3, 0.1);
  EXPECT_NEAR(gain(3400), -3, 0.5);
  EXPECT_NEAR(gain(150), -24, 0.5);
  EXPECT_LT(gain(5000), -60);
}

TEST(Effects, SilenceStaysFinite) {
  Vector silence(100);
  MixAtSnr(silence, Noise(100, 1), 10);
  Reverberate(silence, Noise(10, 2));
  EXPECT_EQ(silence, Vector(100));
}

}  // namespace
}  // namespace timbre
