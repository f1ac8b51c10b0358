#include "base/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file_report.h"
#include "base/overwrite.h"
#include "base/pipes.h"
#include "base/text.h"

namespace timbre {

namespace {
constexpr size_t kReadBufferBytes = 16384;
}

bool IsPath(std::string_view rxfilename) {
  const std::string_view trimmed = Trim(rxfilename);
  return !trimmed.empty() && trimmed != "-" && !trimmed.ends_with('|');
}

Input::Input(const std::string& rxfilename) : name_(rxfilename) {
  const std::string_view trimmed = Trim(rxfilename);
  const size_t colon = rxfilename.find_last_not_of("0123456789");
  if (trimmed.ends_with('|')) {
    const std::string command(Trim(trimmed.substr(0, trimmed.size() - 1)));
    RequirePipesAllowed(command);
    ReportCommand(command);
    StartCommand(command);
  } else if (!IsPath(rxfilename)) {
    name_ = "standard input";
    source_ = STDIN_FILENO;
  } else if (colon < rxfilename.size() - 1 && rxfilename[colon] == ':') {
    Open(rxfilename.substr(0, colon));
    const auto offset = ParseNumber<int64_t>(rxfilename.substr(colon + 1));
    if (offset >= size_)
      throw Error("the offset in {} is past the end of the file. Write the archive and its scp again",
                  Quote(rxfilename));
    Seek(offset);
  } else {
    Open(rxfilename);
  }
}

Input Input::OpenFile(const std::string& path) {
  Input input;
  input.name_ = path;
  input.Open(path);
  return input;
}

Input Input::FromOwnCommand(const std::string& command) {
  Input input;
  input.name_ = command + " |";
  input.StartCommand(command);
  return input;
}

Input Input::FromBytes(std::string name, std::string_view bytes) {
  Input input;
  input.name_ = std::move(name);
  input.buffer_.assign(bytes.begin(), bytes.end());
  input.end_ = bytes.size();
  return input;
}

void Input::Open(const std::string& path) {
  path_ = path;
  ReportInput(path);
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  source_ = file_.get();
  struct stat status{};
  if (source_ < 0 || fstat(source_, &status) != 0) throw Error("cannot open {}: {}", Quote(path), SystemErrorText());
  if (S_ISDIR(status.st_mode)) throw Error("{} is a directory, where a file is expected", Quote(path));
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  RecordInput(FileVersion(status));
}

void Input::StartCommand(std::string_view command) {
  command_ = command;
  pipe_.reset(popen(command_.c_str(), "re"));
  if (!pipe_) throw Error("cannot start {}: {}", Quote(command_), SystemErrorText());
  source_ = fileno(pipe_.get());
}

size_t Input::ReadFromSource(char* destination, size_t count) {
  while (source_ >= 0) {
    const ssize_t got = read(source_, destination, count);
    if (got > 0) return got;
    if (got == 0) break;
    if (errno != EINTR) throw Error("cannot read {}: {}", Quote(name_), SystemErrorText());
  }
  EndCommand();
  return 0;
}

void Input::EndCommand() {
  if (!pipe_) return;
  source_ = -1;
  command_status_ = pclose(pipe_.release());
  CheckCommandStatus(command_, command_status_);
}

std::string_view Input::Peek(size_t count) {
  if (end_ - begin_ < count) {
    buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<ptrdiff_t>(begin_));
    buffer_.resize(std::max(count, kReadBufferBytes));
    buffer_offset_ = Tell();
    end_ -= std::exchange(begin_, 0);
    for (size_t got = 1; end_ < count && got > 0; end_ += got)
      got = ReadFromSource(&buffer_[end_], buffer_.size() - end_);
  }
  return {buffer_.data() + begin_, std::min(count, end_ - begin_)};
}

std::string_view Input::PeekSome() {
  Peek(1);
  return {buffer_.data() + begin_, end_ - begin_};
}

void Input::Read(void* destination, size_t count) {
  auto* next = static_cast<char*>(destination);
  while (count > 0) {
    size_t got = 0;
    if (begin_ == end_ && count >= kReadBufferBytes) {
      got = ReadFromSource(next, count);
      buffer_offset_ += static_cast<int64_t>(got);
    } else {
      got = PeekSome().copy(next, count);
      Skip(got);
    }
    if (got == 0)
      throw Error("{} is cut short: it ends at byte {}, in the middle of an item. Write it again", Quote(name_),
                  Tell());
    next += got;
    count -= got;
  }
}

std::string Input::ReadRest() {
  constexpr int64_t kMostBytes = int64_t{256} << 20;
  std::string rest;
  while (!AtEnd()) {
    if (std::max(size_ - Tell(), std::ssize(rest) + std::ssize(PeekSome())) > kMostBytes)
      throw Error("{} is larger than the limit of {} MiB. Check that it is the right file", Quote(name_),
                  kMostBytes >> 20);
    rest += PeekSome();
    begin_ = end_;
  }
  return rest;
}

void Input::Seek(int64_t offset) {
  if (lseek(source_, offset, SEEK_SET) < 0) throw Error("cannot seek in {}: {}", Quote(name_), SystemErrorText());
  buffer_offset_ = offset;
  begin_ = end_ = 0;
}

void Input::MakeSeekable() {
  if (IsFile()) return;
  Descriptor copy = OpenTemporaryFile();
  while (!AtEnd()) {
    const std::string_view bytes = PeekSome();
    const ssize_t written = write(copy.get(), bytes.data(), bytes.size());
    if (written < 0)
      throw Error("cannot copy {} for random access: {}. Point TMPDIR at a disk with room", Quote(name_),
                  SystemErrorText());
    Skip(written);
  }
  file_ = std::move(copy);
  source_ = file_.get();
  path_ = Format("/proc/self/fd/{}", source_);
  size_ = lseek(source_, 0, SEEK_CUR);
  Seek(0);
}

void Input::Close() {
  // Closing a pipe early would kill its command, whose own status would then be lost.
  while (pipe_ && !AtEnd()) begin_ = end_;
  CheckCommandStatus(command_, command_status_);
}

}  // namespace timbre
