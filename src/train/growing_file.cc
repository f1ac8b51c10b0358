#include "train/growing_file.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

GrowingFile::GrowingFile(std::string path, int64_t length)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)),
      length_(file_.Get() < 0 ? 0 : std::min<int64_t>(length, lseek(file_.Get(), 0, SEEK_END))) {
  if (file_.Get() < 0 || ftruncate(file_.Get(), length_) != 0)
    throw Error("cannot write {}: {}", Quote(path_), SystemErrorText());
}

void GrowingFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_.Get(), bytes.data(), bytes.size());
    if (written < 0) throw Error("cannot write {}: {}", Quote(path_), SystemErrorText());
    bytes.remove_prefix(written);
    length_ += written;
  }
}

}  // namespace timbre
