#pragma once

#include "audio/container.h"

namespace timbre {

// The first link of an Ogg chain (RFC 3533). It needs FFmpeg unless it is one stream, flagged as ended, whose pages
// follow one another with no gap. Throws if the file ends within a page.
Stream FirstOgg(const SourceBytes& bytes);

}  // namespace timbre
