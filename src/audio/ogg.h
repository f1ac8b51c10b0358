#pragma once

#include "audio/container.h"

namespace timbre {

// Finds the first link of an Ogg chain (RFC 3533). The link needs FFmpeg unless it is a single logical stream that has
// an end flag and no gaps between its pages. Throws if the file ends within a page.
ContainerStream FirstOgg(const SourceBytes& bytes);

}  // namespace timbre
