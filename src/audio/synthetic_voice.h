#pragma once

#include <cstdint>

#include "audio/wave.h"

namespace timbre {

// Synthesises vowel-like babble at 16 kHz with a source-filter model, for testing a pipeline without real speech.
// `voice` fixes the pitch and the vocal tract, `session` the level and the noise, `take` what is said.
Wave SynthesizeVoice(uint64_t voice, uint64_t session, uint64_t take, double seconds);

}  // namespace timbre
