#include "decide/conditions.h"

#include <array>

#include "audio/codecs.h"
#include "audio/effects.h"

namespace timbre {

namespace {

Wave MiddleSecond(const Wave& wave) {
  const auto count = std::min(std::ssize(wave.samples), static_cast<ptrdiff_t>(wave.rate));
  const auto first = wave.samples.begin() + (std::ssize(wave.samples) - count) / 2;
  return {{first, first + count}, wave.rate};
}

// Adds 10 s of noise before and after the recording, 40 dB below its level.
Wave Padded(const Wave& wave, Random& random) {
  const auto padding = static_cast<int64_t>(10 * wave.rate);
  Vector samples = ColouredNoise(2 * padding, random);
  SetPower(samples, 1e-4 * Power(wave.samples));
  samples.insert(samples.begin() + padding, wave.samples.begin(), wave.samples.end());
  return {std::move(samples), wave.rate};
}

}  // namespace

std::string_view NameOf(Condition condition) {
  constexpr std::array kNames = {"as it is",           "mu-law", "GSM", "MP3", "room", "noise", "1 s", "padded",
                                 "room, noise and GSM"};
  return kNames.at(static_cast<size_t>(condition));
}

Wave Degrade(Wave wave, Condition condition, Random& random) {
  switch (condition) {
    case Condition::kAsIs: break;
    case Condition::kMuLaw: return SimulateCodec(TelephoneBand(std::move(wave)), LossyCodec::kMuLaw);
    case Condition::kGsm: return SimulateCodec(TelephoneBand(std::move(wave)), LossyCodec::kGsm);
    case Condition::kMp3: return SimulateCodec(wave, LossyCodec::kMp3);
    case Condition::kRoom: Reverberate(wave.samples, SimulateRoom(wave.rate, random)); break;
    case Condition::kNoise: MixAtSnr(wave.samples, ColouredNoise(std::ssize(wave.samples), random), 15); break;
    case Condition::kOneSecond: return MiddleSecond(wave);
    case Condition::kPadded: return Padded(wave, random);
    case Condition::kNoisyCall:
      for (const Condition step : {Condition::kRoom, Condition::kNoise, Condition::kGsm})
        wave = Degrade(std::move(wave), step, random);
      break;
  }
  return wave;
}

}  // namespace timbre
