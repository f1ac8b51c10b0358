#pragma once

#include <cstdint>

#include "corpus/augmenter.h"
#include "feat/spec_augment.h"

namespace timbre {

// A chunk's audio and all its random draws, for the device to make features of.
struct RawChunk {
  Vector samples;
  Effects effects;
  Vector dither;  // Empty if there is none.
  int64_t frames = 0;
  SpecMasks masks;
};

}  // namespace timbre
