// What can happen to a recording on its way to a decision.
#pragma once

#include <string_view>

#include "audio/wave.h"
#include "base/random.h"

namespace timbre {

enum class Condition { kAsIs, kMuLaw, kGsm, kMp3, kRoom, kNoise, kOneSecond, kPadded, kNoisyCall };

// For tables and messages.
std::string_view NameOf(Condition condition);

Wave Degrade(Wave wave, Condition condition, Random& random);

}  // namespace timbre
