#pragma once

#include <iterator>

#include "table/objects.h"

namespace timbre {

// Samples are on Kaldi's scale, that of 16-bit integers, whatever the file's depth.
inline constexpr float kFullScale = 32768;

// One channel of audio.
struct Wave {
  Vector samples;
  double rate = 0;

  double Seconds() const { return std::ssize(samples) / rate; }
};

// Throws for more than a Wave may hold: 17 hours at 16 kHz, which also fit a WAV file.
void RequireHoldable(double num_samples);

// Written as a 16-bit WAV file, which is also how Kaldi's archives hold audio.
template <>
struct Codec<Wave> {
  static void Write(Output& output, const Wave& wave, bool binary);
};

}  // namespace timbre
