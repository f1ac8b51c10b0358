#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace timbre {

// False if an rxfilename stands for standard input or a command.
bool IsPath(std::string_view rxfilename);

// A buffered reader of a Kaldi rxfilename: a path, "path:offset", "-" (standard input) or "command |".
class Input {
 public:
  explicit Input(const std::string& rxfilename);
  // Reads `path` as a file, whatever its name looks like.
  static Input OpenFile(const std::string& path);

  // Reads the output of a command that Timbre itself built, which runs even if pipes are forbidden.
  static Input FromOwnCommand(const std::string& command);

  static Input FromBytes(std::string name, std::string_view bytes);

  // Returns the next `count` bytes without consuming them; fewer only at the end. Valid until the next call.
  std::string_view Peek(size_t count);
  // Returns the buffered bytes, refilling the buffer if needed; empty only at the end.
  std::string_view PeekSome();
  // Consumes bytes that were peeked.
  void Skip(size_t count) { begin_ += count; }
  bool AtEnd() { return PeekSome().empty(); }

  // Read, ReadValue and ReadValues throw if the input ends first.
  void Read(void* destination, size_t count);
  template <class T>
  T ReadValue() {
    T value{};
    Read(&value, sizeof value);
    return value;
  }
  // The result grows as the data arrive, so that a corrupt `count` cannot cause a huge allocation.
  template <class T>
  std::vector<T> ReadValues(size_t count) {
    constexpr size_t kBlock = size_t{1} << 22;
    std::vector<T> values;
    for (size_t done = 0; done < count; done = values.size()) {
      values.resize(count - done > kBlock ? done + kBlock : count);
      Read(values.data() + done, (values.size() - done) * sizeof(T));
    }
    return values;
  }
  // Reads all remaining bytes into memory. Throws if they exceed 256 MiB.
  std::string ReadRest();

  // A regular file opened by name has a path and a size, and can seek.
  bool IsFile() const { return size_ >= 0; }
  const std::string& Path() const { return path_; }
  int64_t Size() const { return size_; }
  int64_t Tell() const { return buffer_offset_ + static_cast<int64_t>(begin_); }
  void Seek(int64_t offset);

  // Copies the rest of a stream to an unlinked temporary file and continues from that file, so that Seek works.
  void MakeSeekable();

  // Waits for the command, if any, and throws if it failed. Reading to the end of its output makes the same check.
  void Close();

  const std::string& Name() const { return name_; }

 private:
  Input() = default;
  void Open(const std::string& path);
  void StartCommand(std::string_view command);
  size_t ReadFromSource(char* destination, size_t count);
  void EndCommand();

  struct PipeCloser {
    void operator()(FILE* pipe) const { pclose(pipe); }
  };

  std::string name_;
  std::string path_;
  std::string command_;
  std::unique_ptr<FILE, PipeCloser> pipe_;
  int command_status_ = 0;
  Descriptor file_;
  int source_ = -1;
  int64_t size_ = -1;
  std::vector<char> buffer_;
  int64_t buffer_offset_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace timbre
