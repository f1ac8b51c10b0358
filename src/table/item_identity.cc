#include "table/item_identity.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"

namespace timbre {

namespace {

// The size and time of the file that `word` names, or empty. `word` may end in ":offset" or "[range]".
std::string StateOfFile(std::string_view word) {
  for (const size_t end : {word.size(), word.rfind(':'), word.rfind('[')}) {
    struct stat file{};
    if (stat(std::string(word.substr(0, end)).c_str(), &file) == 0 && S_ISREG(file.st_mode))
      return Format("{} {} {}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  }
  return {};
}

}  // namespace

uint64_t ItemFingerprint(const std::string& key, const std::string& source) {
  if (source.empty()) return 0;
  uint64_t hash = StableHash(key + " " + source);
  // A path may contain spaces, so each whole line is tried as a file name, and so is each word of a command.
  std::vector<std::string_view> names = Split(source, "\n");
  if (source.find('|') != std::string::npos) std::ranges::copy(Split(source, " \t\n|<'\""), std::back_inserter(names));
  for (const std::string_view name : names) hash = StableHash(StateOfFile(name), hash);
  for (const ShellWord& word : SplitCommand(source.find('|') != std::string::npos ? source : "")) {
    if (std::ranges::count(names, word.text) == 0) hash = StableHash(StateOfFile(word.text), hash);  // A quoted path.
  }
  return hash;
}

}  // namespace timbre
