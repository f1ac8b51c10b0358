#include "fetch/partial_file.h"

#include "base/checksum.h"
#include "base/format.h"

namespace timbre {

PartialFile::PartialFile(std::string path, const std::string& url)
    : path_(std::move(path)), partial_(Format("{}.{:016x}", path_, Checksum(url))) {}

int64_t PartialFile::Size() const { return fs::exists(partial_) ? static_cast<int64_t>(fs::file_size(partial_)) : 0; }

std::string PartialFile::Validator() const {
  return fs::exists(partial_ + ".tag") ? Input::OpenFile(partial_ + ".tag").ReadRest() : "";
}

std::unique_ptr<Output> PartialFile::StartOver(const std::string& validator) const {
  Remove();
  WriteWholeFile(partial_ + ".tag", validator);
  return Resume();
}

void PartialFile::Remove() const {
  fs::remove(partial_);
  fs::remove(partial_ + ".tag");
}

void PartialFile::Finish() const {
  fs::rename(partial_, path_);
  Remove();
}

}  // namespace timbre
