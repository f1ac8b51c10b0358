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

// Both throw if not.
void RequireUsableRate(double rate);
void RequireSaneSamples(std::span<const float> samples);

// Written as a 16-bit WAV file, which is also how Kaldi's archives hold audio.
template <>
struct Codec<Wave> {
  static void Write(Output& output, const Wave& wave, bool binary);
  static FileKind Kind() {
    return {"a 16-bit mono WAV file", R"(RIFF[\s\S]{4}WAVEfmt \x10\x00{3}\x01\x00\x01\x00[\s\S]{10}\x10\x00data)"};
  }
};

// Changed audio, for a file of its own. The file names Timbre as its software, and so replaces no other recording.
struct SignedWave {
  const Wave& wave;
};

template <>
struct Codec<SignedWave> {
  static void Write(Output& output, const SignedWave& audio, bool binary);
  static FileKind Kind() { return {"audio that Timbre changed", R"(RIFF[\s\S]{32}LIST[\s\S]{16}Timbre\x00)"}; }
};

}  // namespace timbre
