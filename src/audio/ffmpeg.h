// The interface to FFmpeg's decoders. FFmpeg is slow to load, so it is in a module that is opened when a file needs it.
#pragma once

#include "audio/source.h"
#include "audio/timeline.h"

namespace timbre {

// The methods are thread-safe, and open no file or URL besides the bytes that they are given.
class Ffmpeg {
 public:
  virtual ~Ffmpeg() = default;

  static const Ffmpeg& Load();

  // Decodes all audio tracks into `timeline`. Throws, with FFmpeg's reason, if the stream is damaged or has no audio.
  virtual void Decode(const SourceBytes& bytes, Timeline& timeline) const = 0;
  // Whether the file has an audio track, or is a damaged file in a format that could have one.
  virtual bool MayHoldAudio(const SourceBytes& bytes) const = 0;
};

extern "C" const Ffmpeg* TimbreFfmpeg();

}  // namespace timbre
