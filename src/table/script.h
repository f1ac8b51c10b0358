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

// It points into the LineReader or the Script that it came from.
struct ScriptLine {
  std::string_view key;
  std::string_view value;
  int64_t number = 0;
};

// The current line of `lines`; throws if it has only a key.
ScriptLine ParseScriptLine(const LineReader& lines);

// A whole list, sorted by key. A key that stands twice is an error.
class Script {
 public:
  struct Leniency {
    bool empty_values = false;
    bool repeated_lines = false;  // Of lines that are the same, one is kept.
  };
  explicit Script(const std::string& rxfilename) : Script(rxfilename, {false, false}) {}
  Script(const std::string& rxfilename, Leniency leniency);

  // A list is built with Add, and is ready after Sort. `name` and the line numbers are for messages.
  static Script Empty(std::string name);
  void Add(const ScriptLine& line);
  void Sort(bool drop_repeated_lines = false);
  void RemoveIf(const std::function<bool(const ScriptLine&)>& unwanted) { std::erase_if(lines_, unwanted); }

  const std::vector<ScriptLine>& Lines() const { return lines_; }
  // Null if absent.
  const ScriptLine* Find(std::string_view key) const;
  bool Has(std::string_view key) const { return Find(key) != nullptr; }
  // Whether the lines came in order.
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
