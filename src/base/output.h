#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/overwrite.h"

namespace timbre {

// A buffered writer to a Kaldi wxfilename: a path, "-" (standard output) or "| command".
// A file is written under a temporary name and renamed by Commit, so a failure leaves an existing file intact.
class Output {
 public:
  // If the name is a symbolic link, whether to write to its target or to replace the link.
  enum class Links { kFollow, kReplace };
  // Who may read a new file. A file that is replaced keeps its permissions.
  enum class Readers { kByUmask, kOwner };
  // Throws if a file of this name exists and may not be replaced by a file of this `kind`. See overwrite.h.
  explicit Output(const std::string& wxfilename, FileKind kind = {}, Links links = Links::kFollow,
                  Readers readers = Readers::kByUmask);
  // Truncates `path` to `kept_bytes` and appends to it directly, with no temporary name and no need to Commit.
  static std::unique_ptr<Output> InPlace(const std::string& path, int64_t kept_bytes);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // Repeats the constructor's overwrite check, for a writer that learns a more specific kind later.
  void RefineKind(FileKind kind);

  void Write(std::string_view bytes);
  template <class T>
  void WriteValues(const T* values, size_t count) {
    Write({reinterpret_cast<const char*>(values), count * sizeof(T)});
  }
  template <class T>
  void WriteValue(T value) {
    WriteValues(&value, 1);
  }

  int64_t Tell() const { return position_; }
  bool IsFile() const { return !temporary_path_.empty(); }

  const std::string& TemporaryPath() const { return temporary_path_; }
  void Flush();
  // Flushes and calls fsync, so that only the rename is left for Commit.
  void Sync();
  void Commit();
  // Commits this output and then `index`. The old index is removed first, so that it never refers to the new data.
  void CommitWithIndex(Output& index);

  // If a pipe is destroyed without Commit, `bytes` are written last, to tell its reader of the failure.
  void SetFailureMarker(std::string bytes) { failure_marker_ = std::move(bytes); }

 private:
  Output() = default;
  void OpenFile(const std::string& path, Links links, Readers readers);
  void CheckReplaceable() const;
  void Send(std::string_view bytes);
  [[noreturn]] void Fail();

  std::string name_;
  FileKind kind_;
  std::string path_;
  std::string temporary_path_;
  std::string command_;
  FILE* pipe_ = nullptr;
  Descriptor file_;
  int sink_ = -1;
  std::string buffer_;
  std::string failure_marker_;
  int64_t position_ = 0;
  bool is_in_place_ = false;
  bool committed_ = false;
};

void WriteWholeFile(const std::string& wxfilename, std::string_view bytes, FileKind kind = {});

}  // namespace timbre
