#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/output.h"

namespace timbre {

// A partly downloaded file, which is kept so that a later try or run can resume it.
class PartialFile {
 public:
  PartialFile(std::string path, const std::string& url);

  int64_t Size() const;
  // The ETag or Last-Modified date that the server sent with the stored bytes; may be empty.
  std::string Validator() const;

  // Discards the stored bytes, for a reply that carries the whole file.
  std::unique_ptr<Output> StartOver(const std::string& validator) const;
  std::unique_ptr<Output> Resume() const { return Output::InPlace(partial_, Size()); }
  void Remove() const;
  // Renames the complete file to its final path.
  void Finish() const;

 private:
  std::string path_;
  std::string partial_;
};

}  // namespace timbre
