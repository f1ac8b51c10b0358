// Locates encoded audio in a file, an archive or a pipe, and reads its bytes without decoding them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "table/objects.h"

namespace timbre {

// The part of a recording that makes an utterance.
struct Excerpt {
  double start_seconds = 0;
  double end_seconds = -1;  // -1: the recording's end.
  int channel = -1;         // -1: as the tool's options say.

  bool operator==(const Excerpt&) const = default;
};

// The location of encoded audio: a byte range of a file, or memory if it came through a pipe. Cheap to copy.
struct AudioSource {
  std::string name;
  std::string path;
  int64_t offset = 0;
  int64_t size = 0;
  std::shared_ptr<const std::string> bytes;
  Excerpt excerpt;
  std::shared_ptr<const Descriptor> temporary;  // Keeps `path` open if it is a temporary copy of a long pipe.
};

// Read only finds the audio's byte range, and decodes nothing.
template <>
struct Codec<AudioSource> {
  static AudioSource Read(Input& input);
  static AudioSource Finish(AudioSource source, std::string_view range);
};

// Random access to a source's bytes.
class SourceBytes {
 public:
  explicit SourceBytes(const AudioSource& source);

  const std::string& Name() const { return source_.name; }
  int64_t Size() const { return source_.size; }
  // Read and Text return fewer bytes than asked for only at the end, or if the disk fails.
  int64_t Read(int64_t position, int64_t count, char* destination) const;
  std::string Text(int64_t position, int64_t count) const;

  // Hides all but the first `size` bytes.
  void Limit(int64_t size) { source_.size = size; }
  // Makes later reads return `bytes` in place of the data at `position`.
  void Patch(int64_t position, std::string bytes);

 private:
  AudioSource source_;
  Descriptor file_;
  std::string start_;  // Of a file. A header is parsed with many small reads.
  int64_t patch_position_ = 0;
  std::string patch_;
};

}  // namespace timbre
