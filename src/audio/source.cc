#include "audio/source.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "audio/container.h"
#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace {

AudioSource InMemory(const std::string& name, std::string bytes) {
  const int64_t size = std::ssize(bytes);
  return {.name = name, .size = size, .bytes = std::make_shared<const std::string>(std::move(bytes))};
}

// Reads the rest of a pipe into memory, or into an unlinked temporary file if it is long.
AudioSource RestOfPipe(Input& input) {
  constexpr size_t kMostHeld = size_t{16} << 20;
  for (size_t bytes = size_t{1} << 16; bytes <= kMostHeld; bytes *= 2) {
    if (input.Peek(bytes).size() < bytes) return InMemory(input.Name(), input.ReadRest());
  }
  input.MakeSeekable();
  const int64_t offset = input.Tell();
  input.Seek(input.Size());
  auto file = std::make_shared<const Descriptor>(open(input.Path().c_str(), O_RDONLY | O_CLOEXEC));
  if (file->get() < 0) throw Error("cannot keep a copy of {}: {}", Quote(input.Name()), SystemErrorText());
  return {.name = input.Name(),
          .path = Format("/proc/{}/fd/{}", getpid(), file->get()),
          .offset = offset,
          .size = input.Size() - offset,
          .temporary = file};
}

// Audio in an archive must be WAV, since only the WAV header says where the item ends.
AudioSource ReadFromArchive(Input& input) {
  const std::string_view header = input.Peek(8);
  if (header.size() < 8 || !header.starts_with("RIFF"))
    throw Error("found {} where an archive should hold WAV audio", Quote(header));
  uint32_t declared = 0;
  std::memcpy(&declared, &header[4], sizeof declared);
  if (IsUnknownWavSize(declared)) return RestOfPipe(input);
  const int64_t size = int64_t{declared} + 8;
  if (!input.IsFile()) {
    const std::vector<char> bytes = input.ReadValues<char>(size);
    return InMemory(input.Name(), {bytes.begin(), bytes.end()});
  }
  const int64_t offset = input.Tell();
  if (offset + size > input.Size())
    throw Error("{} is cut short: the audio declares {} bytes, but {} are left", Quote(input.Name()), size,
                input.Size() - offset);
  input.Seek(offset + size);
  return {.name = input.Name(), .path = input.Path(), .offset = offset, .size = size};
}

}  // namespace

AudioSource Codec<AudioSource>::Read(Input& input) {
  if (input.Peek(2) == std::string_view("\0B", 2)) throw Error("found features or a vector where audio is expected");
  if (input.Tell() > 0) return ReadFromArchive(input);
  return input.IsFile() ? AudioSource{.name = input.Name(), .path = input.Path(), .size = input.Size()}
                        : RestOfPipe(input);
}

AudioSource Codec<AudioSource>::Finish(AudioSource source, std::string_view range) {
  RefuseRange(range);
  return source;
}

SourceBytes::SourceBytes(const AudioSource& source) : source_(source) {
  if (source.bytes) return;
  file_ = Descriptor(open(source.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file_.get() < 0) throw Error("cannot open {}: {}", Quote(source.path), SystemErrorText());
  start_ = Text(0, 256);
}

int64_t SourceBytes::Read(int64_t position, int64_t count, char* destination) const {
  count = std::min(count, Size() - position);
  if (count <= 0 || position < 0) return 0;
  if (source_.bytes) {
    source_.bytes->copy(destination, count, source_.offset + position);
  } else if (position + count <= std::ssize(start_)) {
    start_.copy(destination, count, position);
  } else {
    count = std::max<int64_t>(0, pread(file_.get(), destination, count, source_.offset + position));
  }
  const int64_t patch_end = std::min(patch_position_ + std::ssize(patch_), position + count);
  for (int64_t at = std::max(patch_position_, position); at < patch_end; ++at)
    destination[at - position] = patch_[at - patch_position_];
  return count;
}

std::string SourceBytes::Text(int64_t position, int64_t count) const {
  std::string text(count, '\0');
  text.resize(Read(position, count, text.data()));
  return text;
}

void SourceBytes::Patch(int64_t position, std::string bytes) {
  patch_position_ = position;
  patch_ = std::move(bytes);
}

}  // namespace timbre
