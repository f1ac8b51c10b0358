#include "audio/synthetic_voice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace timbre {

namespace {

constexpr double kRate = 16000;
constexpr int kFormants = 5;
using Formants = std::array<double, kFormants>;

// Rough formants in Hz of the vowels a, e, i, o and u.
constexpr std::array<Formants, 5> kVowels = {{{730, 1100, 2450, 3400, 4500},
                                              {530, 1850, 2500, 3500, 4500},
                                              {290, 2250, 2950, 3600, 4600},
                                              {550, 850, 2400, 3300, 4400},
                                              {320, 900, 2250, 3300, 4400}}};

struct Voice {
  double pitch_hz;
  double breathiness;
  double bandwidth_hz;
  Formants formant_scales;
};

Voice DrawVoice(uint64_t name) {
  Random random("voice", name);
  Voice voice{85 * std::exp(random.Uniform()), random.Uniform(0.005, 0.05), random.Uniform(60, 130), {}};
  const double tract = random.Uniform(0.85, 1.25);
  for (double& scale : voice.formant_scales) scale = tract * random.Uniform(0.93, 1.07);
  return voice;
}

// A two-pole filter with a gain of 1 at 0 Hz.
void Resonate(std::vector<double>& signal, double centre_hz, double bandwidth_hz) {
  const double radius = std::exp(-std::numbers::pi * bandwidth_hz / kRate);
  const double a1 = 2 * radius * std::cos(2 * std::numbers::pi * centre_hz / kRate);
  const double a2 = -radius * radius;
  double last = 0;
  double before_last = 0;
  for (double& sample : signal) {
    sample = (1 - a1 - a2) * sample + a1 * last + a2 * before_last;
    before_last = std::exchange(last, sample);
  }
}

// Synthesises one vowel with a pitch glide, scaled to a peak of 1.
std::vector<double> Syllable(const Voice& voice, Random& random) {
  std::vector<double> signal(std::lround(random.Uniform(0.12, 0.3) * kRate));
  const double pitch_hz = voice.pitch_hz * random.Uniform(0.88, 1.12);
  const double glide = random.Uniform(-0.1, 0.1);
  double phase = 0;
  for (size_t i = 0; i < signal.size(); ++i) {
    const double progress = static_cast<double>(i) / signal.size();
    phase += pitch_hz * (1 + glide * progress) / kRate;
    const double pulse = std::floor(phase);
    phase -= pulse;
    signal[i] = (pulse + voice.breathiness * random.Uniform(-1, 1)) * std::sqrt(std::sin(std::numbers::pi * progress));
  }
  const Formants& vowel = kVowels[random.Below(kVowels.size())];
  for (int i = 0; i < kFormants; ++i)
    Resonate(signal, vowel[i] * voice.formant_scales[i], voice.bandwidth_hz * (1 + 0.4 * i));
  const auto [low, high] = std::ranges::minmax(signal);
  for (double& sample : signal) sample /= std::max(high, -low);
  return signal;
}

}  // namespace

Wave SynthesizeVoice(uint64_t voice, uint64_t session, uint64_t take, double seconds) {
  const Voice traits = DrawVoice(voice);
  Random room("session", voice, session);
  const double level = room.Uniform(5000, 20000);
  const double noise = level * room.Uniform(0.001, 0.01);

  Random random("take", voice, session, take);
  Wave wave{{}, kRate};
  const auto length = static_cast<size_t>(seconds * kRate);
  while (wave.samples.size() < length) {
    for (const double sample : Syllable(traits, random)) wave.samples.push_back(static_cast<float>(level * sample));
    wave.samples.resize(wave.samples.size() + std::lround(random.Uniform(0.01, 0.1) * kRate));
  }
  wave.samples.resize(length);
  for (float& sample : wave.samples) sample += static_cast<float>(noise * random.Uniform(-1, 1));
  return wave;
}

}  // namespace timbre
