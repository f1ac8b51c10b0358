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

// Where encoded audio lies: in a stretch of a file, or in memory when it came through a pipe. Cheap to copy.
struct AudioSource {
  std::string name;
  std::string path;
  int64_t offset = 0;
  int64_t size = 0;
  std::shared_ptr<const std::string> bytes;
  Excerpt excerpt;
  std::shared_ptr<const Descriptor> temporary;  // Keeps `path`, if that is a copy of a long pipe.
};

// Reading finds the audio's extent and decodes nothing.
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
  // Both give fewer bytes than asked for only at the end, or if the disk fails.
  int64_t Read(int64_t position, int64_t count, char* destination) const;
  std::string Text(int64_t position, int64_t count) const;

  // Leaves only the first `size` bytes.
  void Limit(int64_t size) { source_.size = size; }
  // From now on, `bytes` are read in place of those at `position`.
  void Patch(int64_t position, std::string bytes);

 private:
  AudioSource source_;
  Descriptor file_;
  int64_t patch_position_ = 0;
  std::string patch_;
};

}  // namespace timbre
