#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/output.h"

namespace timbre {

// What has come of a download, kept from one try or run to the next.
class PartialFile {
 public:
  PartialFile(std::string path, const std::string& url);

  int64_t Size() const;
  // The ETag or the date that the server gave with those bytes; may be empty.
  std::string Validator() const;

  // For a reply that has the whole file.
  std::unique_ptr<Output> StartOver(const std::string& validator) const;
  std::unique_ptr<Output> GoOn() const { return Output::InPlace(partial_, Size()); }
  void Remove() const;
  // Gives it its name.
  void Finish() const;

 private:
  std::string path_;
  std::string partial_;
};

}  // namespace timbre
