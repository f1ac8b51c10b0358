#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.h"

namespace timbre {

// A log that others may read while it is written.
class GrowingFile {
 public:
  // Drops whatever is past `length`.
  GrowingFile(std::string path, int64_t length);

  void Append(std::string_view bytes);
  int64_t Length() const { return length_; }

 private:
  std::string path_;
  Descriptor file_;
  int64_t length_;
};

}  // namespace timbre
