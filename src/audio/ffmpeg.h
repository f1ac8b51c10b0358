// FFmpeg's libraries are slow to load, so they are in a module of their own, which is opened when a file needs it.
#pragma once

#include "audio/source.h"
#include "audio/timeline.h"

namespace timbre {

// Thread-safe. It reads no other file than the one that it is given.
class Ffmpeg {
 public:
  virtual ~Ffmpeg() = default;

  static const Ffmpeg& Load();

  // Adds all audio tracks. Throws with FFmpeg's reason if there is none, or if the stream is damaged or cut short.
  virtual void Decode(const SourceBytes& bytes, Timeline& timeline) const = 0;
  // Also true for a damaged file of a format that could hold audio.
  virtual bool MayHoldAudio(const SourceBytes& bytes) const = 0;
};

extern "C" const Ffmpeg* TimbreFfmpeg();

}  // namespace timbre
