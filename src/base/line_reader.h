#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/input.h"

namespace timbre {

// Consumes a UTF-8 byte-order mark, and refuses UTF-16.
void SkipByteOrderMark(Input& input);

// Reads a text list line by line. Accepts any line ending, and skips byte-order marks, blank lines and white space at
// either end of a line.
class LineReader {
 public:
  explicit LineReader(const std::string& rxfilename) : input_(rxfilename) {}

  // Moves to the next line; false at the end.
  bool Next();
  std::string_view Line() const { return line_; }

  std::string_view Untrimmed() const { return text_; }
  // Key is the line's first field, and Rest is all that follows it.
  std::string_view Key() const;
  std::string_view Rest() const;

  int64_t Number() const { return number_; }
  // "file:line", for messages.
  std::string Where() const;
  const std::string& Name() const { return input_.Name(); }
  bool IsFile() const { return input_.IsFile(); }

 private:
  void ReadLine();

  Input input_;
  std::string text_;
  std::string_view line_;
  int64_t number_ = 0;
};

}  // namespace timbre
