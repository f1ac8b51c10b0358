// Simulates lossy telephone and media codecs with libsndfile.
#pragma once

#include "audio/wave.h"

namespace timbre {

enum class LossyCodec {
  kMuLaw,  // G.711, at 8 kHz.
  kGsm,    // GSM 06.10 full rate, at 8 kHz.
  kMp3,    // 24 kbit/s, at 16 kHz.
};

// Encodes and decodes `wave`. The result has the codec's sample rate.
Wave SimulateCodec(const Wave& wave, LossyCodec codec);

}  // namespace timbre
