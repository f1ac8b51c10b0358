#include "table/reader.h"

#include <filesystem>

#include "table/keys.h"

namespace timbre {

std::optional<std::string> ReadArchiveKey(Input& archive) {
  if (archive.Tell() == 0) SkipByteOrderMark(archive);
  while (!archive.AtEnd() && kWhitespace.find(archive.PeekSome()[0]) != std::string_view::npos) archive.Skip(1);
  if (archive.AtEnd()) return std::nullopt;

  std::string key;
  while (!archive.AtEnd() && key.size() <= kMaxKeyBytes) {
    const char next = archive.ReadValue<char>();
    if (next == ' ' || next == '\t') {
      if (key == kFailedWriterKey)
        throw Error("{} is incomplete: the program that was writing it failed", Quote(archive.Name()));
      return key;
    }
    if (static_cast<unsigned char>(next) < ' ') break;
    key += next;
  }
  throw Error("{} is not an archive, or is damaged or cut short: no key and object at byte {}", Quote(archive.Name()),
              archive.Tell() - std::ssize(key));
}

int64_t CountItems(const Rspecifier& specifier) {
  std::error_code ignored;
  if (!specifier.is_script || !std::filesystem::is_regular_file(specifier.rxfilename, ignored)) return 0;
  int64_t count = 0;
  for (LineReader lines(specifier.rxfilename); lines.Next();) ++count;
  return count;
}

}  // namespace timbre
