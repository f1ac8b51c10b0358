// Parses audio container headers to find truncated and concatenated files, which libsndfile and FFmpeg accept silently.
#pragma once

#include <cstdint>
#include <string>

#include "audio/source.h"

namespace timbre {

// Whether `size` is a placeholder that programs put in a WAV header when they write to a pipe and cannot seek back.
bool IsUnknownWavSize(uint32_t size);

// One container header and its audio. Files that were joined with cat hold several streams.
struct ContainerStream {
  int64_t size = 0;
  bool needs_ffmpeg = false;  // libsndfile would open the stream, but lose samples or gaps.
  bool is_tag = false;        // An ID3 tag, with no audio. Some players add tags to any file.
  // Bytes that overwrite the header's size field with the true size, if that field is missing or out of date.
  int64_t patch_position = 0;
  std::string patch;

  // Finds the first stream in `bytes`. Throws if that stream is truncated.
  static ContainerStream FirstIn(const SourceBytes& bytes);
  // This stream's bytes, with the patch applied. `source` must start with this stream.
  SourceBytes BytesIn(const AudioSource& source) const;
};

// Whether the bytes from `position` on are only tags, or padding.
bool HasNoAudioFrom(const SourceBytes& bytes, int64_t position);

}  // namespace timbre
