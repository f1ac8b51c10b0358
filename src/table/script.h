// Lists with a key and a value on each line, such as scp files and utt2spk.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/line_reader.h"

namespace timbre {

struct ScriptLine {
  std::string key;
  std::string value;
  int64_t number = 0;
};

// The current line of `lines`; throws if it has only a key.
ScriptLine ParseScriptLine(const LineReader& lines);

// A whole list, in file order and by key. A key that stands twice is an error.
class Script {
 public:
  explicit Script(const std::string& rxfilename);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  const std::vector<ScriptLine>& Lines() const { return lines_; }
  // Null if absent.
  const ScriptLine* Find(std::string_view key) const;
  const std::string& Name() const { return name_; }
  std::string Where(const ScriptLine& line) const;

 private:
  std::string name_;
  std::vector<ScriptLine> lines_;
  std::unordered_map<std::string_view, const ScriptLine*> by_key_;
};

// An scp entry's value: an rxfilename, perhaps followed by "[range]".
struct Location {
  std::string rxfilename;
  std::string range;

  static Location Parse(std::string_view text);
};

}  // namespace timbre
