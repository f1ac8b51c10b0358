#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/overwrite.h"

namespace timbre {

// Bytes to what Kaldi calls a wxfilename: a path, "-" (standard output) or "| command".
// A file grows under a temporary name and appears only on Commit, so a failure leaves an earlier one whole.
class Output {
 public:
  // What becomes of a symbolic link of that name.
  enum class Links { kFollow, kReplace };
  // Who may read a new file. A file that is replaced keeps its permissions.
  enum class Readers { kByUmask, kOwner };
  // Throws unless an earlier file of this name may be replaced by one of this `kind`.
  explicit Output(const std::string& wxfilename, FileKind kind = {}, Links links = Links::kFollow,
                  Readers readers = Readers::kByUmask);
  // Goes on after the first `kept_bytes` of a file, which grows under its own name and needs no Commit.
  static std::unique_ptr<Output> InPlace(const std::string& path, int64_t kept_bytes);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // For a writer that learns more of the kind later. Throws like the constructor.
  void NarrowKind(FileKind kind);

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
  // Puts everything on the disk, so that only the rename is left for Commit.
  void Sync();
  // Removes the earlier file of this name, if there is one.
  void RemoveEarlier() const;
  void Commit();

  // If this is a pipe and is destroyed uncommitted, `bytes` go last, to tell the reader so.
  void SetLastWords(std::string bytes) { last_words_ = std::move(bytes); }

 private:
  Output() = default;
  void OpenFile(const std::string& path, Links links, Readers readers);
  void CheckEarlier() const;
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
  std::string last_words_;
  int64_t position_ = 0;
  bool is_in_place_ = false;
  bool committed_ = false;
};

void WriteWholeFile(const std::string& wxfilename, std::string_view bytes, FileKind kind = {});

}  // namespace timbre
