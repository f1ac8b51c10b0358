// What both decoders let pass without a word: a file that holds less than its header declares, or more.
#pragma once

#include <cstdint>
#include <string>

#include "audio/source.h"

namespace timbre {

// Whether `size` is what a program puts in a WAV header when it writes to a pipe and cannot go back.
bool IsUnknownWavSize(uint32_t size);

// One header and its audio. Files that were joined with cat hold several.
struct Stream {
  int64_t size = 0;
  bool needs_ffmpeg = false;  // libsndfile would open it, and lose audio or time.
  bool is_tag = false;        // Holds no audio. Some players put one around any file.
  // The true size of the audio, where the header lacks it or is out of date.
  int64_t patch_position = 0;
  std::string patch;

  // Throws if it is cut short.
  static Stream FirstIn(const SourceBytes& bytes);
  // `source` starts with this stream.
  SourceBytes BytesIn(const AudioSource& source) const;
};

// Whether the bytes from `position` on are only tags, or padding.
bool HasNoAudioFrom(const SourceBytes& bytes, int64_t position);

}  // namespace timbre
