#pragma once

#include "audio/source.h"

namespace timbre {

// Decodes what libsndfile cannot, to a float WAV in memory with the same excerpt. Throws if FFmpeg is missing or fails.
AudioSource DecodeWithFfmpeg(const AudioSource& source);

}  // namespace timbre
