// What libsndfile lets pass: it reads as much of a cut file as there is, and says nothing.
#pragma once

#include <cstdint>

#include "audio/source.h"

namespace timbre {

// Whether `size` is what a program puts in a WAV header when it writes to a pipe and cannot go back.
bool IsUnknownWavSize(uint32_t size);

// Throws if the container declares more audio than it holds, and fills in a streamed WAV's size.
void CheckContainer(SourceBytes& bytes);

// Whether an MP3 has a header that counts its frames. Without one its length is only an estimate.
bool Mp3DeclaresLength(const SourceBytes& bytes);

}  // namespace timbre
