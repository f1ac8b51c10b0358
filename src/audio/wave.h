// Mono audio in memory, its validity checks, and its output as WAV.
#pragma once

#include <iterator>

#include "table/objects.h"

namespace timbre {

// Samples are on Kaldi's scale, that of 16-bit integers, whatever the file's bit depth.
inline constexpr float kFullScale = 32768;

struct Wave {
  Vector samples;
  double rate = 0;

  double Seconds() const { return std::ssize(samples) / rate; }
};

// Throws if a Wave would be longer than the limit of 17 hours at 16 kHz, which also fits in a WAV file.
void RequireLengthWithinLimit(double num_samples);

// These throw for a sample rate out of range, and for NaN, infinite or absurdly large samples.
void RequireUsableRate(double rate);
void RequireSaneSamples(std::span<const float> samples);

// A Wave is written as a 16-bit WAV file, which is also how Kaldi's archives hold audio.
template <>
struct Codec<Wave> {
  static void Write(Output& output, const Wave& wave, bool binary);
  static FileKind Kind() {
    return {"a 16-bit mono WAV file", R"(RIFF[\s\S]{4}WAVEfmt \x10\x00{3}\x01\x00\x01\x00[\s\S]{10}\x10\x00data)"};
  }
};

// Augmented audio that is written to its own WAV file. The file names Timbre as its software, and may overwrite only
// files with that tag, so that no original recording is lost.
struct TaggedWave {
  const Wave& wave;
};

template <>
struct Codec<TaggedWave> {
  static void Write(Output& output, const TaggedWave& audio, bool binary);
  static FileKind Kind() { return {"audio that Timbre changed", R"(RIFF[\s\S]{32}LIST[\s\S]{16}Timbre\x00)"}; }
};

}  // namespace timbre
