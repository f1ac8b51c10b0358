// Simulated recording conditions, such as codecs, reverberation and noise, for fitting and testing thresholds.
#pragma once

#include <string_view>

#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

enum class Condition { kAsIs, kMuLaw, kGsm, kMp3, kRoom, kNoise, kOneSecond, kPadded, kNoisyCall };

std::string_view NameOf(Condition condition);

Wave Degrade(Wave wave, Condition condition, Random& random);

}  // namespace timbre
