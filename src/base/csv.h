#pragma once

#include <string>
#include <vector>

#include "base/line_reader.h"

namespace timbre {

// Reads CSV as spreadsheets save it: fields separated by commas, semicolons or tabs, and perhaps in double quotes. The
// first row decides the separator. Rows with no text are skipped.
class CsvReader {
 public:
  explicit CsvReader(const std::string& rxfilename) : lines_(rxfilename) {}

  // Moves to the next row; false at the end.
  bool Next();
  // The current row's fields, trimmed of white space.
  const std::vector<std::string>& Fields() const { return fields_; }
  // Reads the next row as the column names, and returns them in lower case.
  const std::vector<std::string>& ReadHeader();
  // The current row's field in the column `name`; empty if there is none.
  std::string Field(std::string_view name) const;
  char Separator() const { return separator_; }
  // Makes the next row decide the separator again. Call it after a title row, whose punctuation would mislead.
  void ForgetSeparator() { separator_ = declared_separator_; }
  const LineReader& Lines() const { return lines_; }

 private:
  LineReader lines_;
  char separator_ = 0;
  char declared_separator_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string> fields_;
};

// Formats one CSV line. A field that a spreadsheet would evaluate as a formula gets a leading apostrophe.
std::string CsvRow(const std::vector<std::string>& fields);

}  // namespace timbre
