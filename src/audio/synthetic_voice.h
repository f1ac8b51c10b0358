#pragma once

#include <cstdint>

#include "audio/wave.h"

namespace timbre {

// Vowel-like babble from a source-filter model, at 16 kHz, for checking a pipeline where there is no speech.
// `voice` fixes the pitch and the vocal tract, `session` the level and the noise, `take` what is said.
Wave SynthesizeVoice(uint64_t voice, uint64_t session, uint64_t take, double seconds);

}  // namespace timbre
