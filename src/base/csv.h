#pragma once

#include <string>
#include <vector>

#include "base/line_reader.h"

namespace timbre {

// Rows as spreadsheets save them: fields separated by commas, semicolons or tabs, and perhaps in double quotes.
// The first row decides the separator. Rows with no text are passed over.
class CsvReader {
 public:
  explicit CsvReader(const std::string& rxfilename) : lines_(rxfilename) {}

  // Moves to the next row; false at the end.
  bool Next();
  // With no space at either end.
  const std::vector<std::string>& Fields() const { return fields_; }
  // Reads the next row as the names of the columns, which it gives in lower case.
  const std::vector<std::string>& ReadHeader();
  // This row's field in the column of that name; empty if there is none.
  std::string Field(std::string_view name) const;
  char Separator() const { return separator_; }
  // For a row that turns out to be a title, whose punctuation says nothing of the separator.
  void ForgetSeparator() { separator_ = declared_separator_; }
  const LineReader& Lines() const { return lines_; }

 private:
  LineReader lines_;
  char separator_ = 0;
  char declared_separator_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string> fields_;
};

// One line. A spreadsheet shows every field as it is: one that it would take for a formula gets an apostrophe first.
std::string CsvRow(const std::vector<std::string>& fields);

}  // namespace timbre
