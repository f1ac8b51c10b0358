#pragma once

#include <memory>

#include "base/output.h"
#include "table/keys.h"
#include "table/matrix.h"

namespace timbre {

// Writes vectors as the rows of a NumPy array of float32, and their keys as lines: "npy:FILE,KEYS".
class NpyWriter {
 public:
  static bool IsSpecifier(std::string_view text) { return text.starts_with("npy:"); }
  explicit NpyWriter(const std::string& specifier);

  const std::string& File() const { return name_; }
  // Sets the number of rows. Call it before the first Write, since the file's header holds the shape.
  void Expect(int64_t rows) { rows_ = rows; }
  void Write(const std::string& key, const Vector& row);
  void Commit() { array_->CommitWithIndex(*keys_); }

 private:
  std::string name_;
  WrittenKeys written_;
  std::unique_ptr<Output> array_;
  std::unique_ptr<Output> keys_;
  int64_t rows_ = 0;
};

}  // namespace timbre
