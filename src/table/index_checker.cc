#include "table/index_checker.h"

#include <fcntl.h>

#include <algorithm>

#include "base/checksum.h"
#include "table/reader.h"

namespace timbre {

namespace {

// Reads the matrix or vector that comes next, and returns its size in bytes.
int64_t SkipObject(Input& archive) {
  const int64_t start = archive.Tell();
  const std::string_view object = archive.Peek(8);
  if (object.starts_with('\0') ? object.find("V ") == 3 : Trim(object).starts_with("[ ")) {
    Codec<Vector>::Read(archive);
  } else {
    Codec<Matrix>::Read(archive);
  }
  return archive.Tell() - start;
}

// Whether the archive holds text vectors, or its first two objects have the same size.
bool HasUniformObjects(Input& archive) {
  try {
    if (!ReadArchiveKey(archive) || !AtMatrixOrVector(archive)) return false;
    if (Trim(archive.Peek(8)).starts_with("[ ")) return true;
    const int64_t size = SkipObject(archive);
    return !ReadArchiveKey(archive) || SkipObject(archive) == size;
  } catch (const Error&) {
    return false;  // The error is reported when the damaged item itself is read.
  }
}

std::unordered_multimap<uint64_t, int64_t> ReadOffsets(const std::string& path) {
  std::unordered_multimap<uint64_t, int64_t> offsets;
  Input archive = Input::OpenFile(path);
  try {
    while (const std::optional<std::string> key = ReadArchiveKey(archive)) {
      offsets.emplace(Checksum(*key), archive.Tell());
      SkipObject(archive);
    }
  } catch (const Error&) {
    return offsets;
  }
  return offsets;
}

}  // namespace

IndexChecker::IndexChecker(const std::string& list_rxfilename) : list_(list_rxfilename) {
  std::error_code absent;
  list_time_ = fs::is_regular_file(list_, absent) ? fs::last_write_time(list_, absent) : fs::file_time_type::max();
}

IndexChecker::Archive& IndexChecker::Find(const std::string& path) {
  const auto [place, is_new] = archives_.try_emplace(path);
  Archive& archive = place->second;
  if (std::error_code absent; !is_new || !fs::is_regular_file(path, absent) || access(path.c_str(), R_OK) != 0)
    return archive;
  Input input = Input::OpenFile(path);
  if (!AtArchive(input)) return archive;
  archive.is_newer = fs::last_write_time(path) > list_time_;
  archive.has_uniform_objects = HasUniformObjects(input);
  return archive;
}

bool IndexChecker::HasKeyBefore(const std::string& path, int64_t offset, std::string_view key) {
  if (std::exchange(open_path_, path) != path) open_file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string found(key.size(), '\0');
  return pread(open_file_.get(), found.data(), found.size(), offset - std::ssize(key) - 1) > 0 && found == key;
}

void IndexChecker::Check(const ScriptLine& line) {
  const std::string_view place =
      line.value.substr(0, line.value.ends_with(']') ? line.value.rfind('[') : line.value.size());
  const size_t colon = place.find_last_not_of("0123456789");
  int64_t offset = 0;
  if (colon >= place.size() || place[colon] != ':' ||
      std::from_chars(&place[colon] + 1, place.end(), offset).ec != std::errc())
    return;
  const std::string path(place.substr(0, colon));
  Archive& archive = Find(path);
  if (!archive.has_uniform_objects) {
    if (!archive.is_newer || HasKeyBefore(path, offset, line.key)) return;
  } else {
    // The objects are all one size, so a stale offset often lands on an object, whose key may even end in `line.key`.
    if (!archive.is_newer && HasKeyBefore(path, offset, line.key)) return;
    if (!archive.offsets) archive.offsets = ReadOffsets(path);
    const auto [first, end] = archive.offsets->equal_range(Checksum(line.key));
    if (first == end ? !archive.is_newer
                     : std::any_of(first, end, [&](const auto& entry) { return entry.second == offset; }))
      return;
  }
  throw Error(
      "{}:{}: {} is not at byte {} of {}, which was written again after this list was made. Write both with ark,scp:{}",
      list_, line.number, Quote(line.key), offset, Quote(path),
      archive.is_newer ? ". If the list renames the keys on purpose, touch it" : "");
}

}  // namespace timbre
