// Lists with a key and a value on each line, such as scp files and utt2spk.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "base/line_reader.h"
#include "base/output.h"

namespace timbre {

// One line of a list. The views point into the LineReader or the Script that the line came from.
struct ScriptLine {
  std::string_view key;
  std::string_view value;
  int64_t number = 0;
};

// Splits the current line of `lines` into key and value. Throws if it has only a key.
ScriptLine ParseScriptLine(const LineReader& lines);

// A whole list in memory, sorted by key. A duplicate key is an error.
class Script {
 public:
  struct Leniency {
    bool empty_values = false;
    bool repeated_lines = false;  // Identical lines are merged.
  };
  explicit Script(const std::string& rxfilename) : Script(rxfilename, {false, false}) {}
  Script(const std::string& rxfilename, Leniency leniency);

  // Starts a list to be filled with Add and completed with Sort. `name` and the line numbers are for messages.
  static Script Empty(std::string name);
  void Add(const ScriptLine& line);
  void Sort(bool drop_repeated_lines = false);
  void RemoveIf(const std::function<bool(const ScriptLine&)>& unwanted) { std::erase_if(lines_, unwanted); }

  const std::vector<ScriptLine>& Lines() const { return lines_; }
  // Returns null if the key is absent.
  const ScriptLine* Find(std::string_view key) const;
  bool Has(std::string_view key) const { return Find(key) != nullptr; }
  // Whether the lines were already in order before Sort.
  bool WasSorted() const { return was_sorted_; }
  const std::string& Name() const { return name_; }
  std::string Where(const ScriptLine& line) const;
  void Write(Output& output) const;

 private:
  Script() = default;

  std::string name_;
  // Copies share the text, which makes them cheap.
  std::shared_ptr<std::pmr::monotonic_buffer_resource> text_ = std::make_shared<std::pmr::monotonic_buffer_resource>();
  std::vector<ScriptLine> lines_;
  bool was_sorted_ = true;
};

// An scp entry's value: an rxfilename, perhaps followed by "[range]".
struct Location {
  std::string rxfilename;
  std::string range;

  static Location Parse(std::string_view text);
};

}  // namespace timbre
