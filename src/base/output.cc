#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <tuple>

#include "base/error.h"
#include "base/file_report.h"
#include "base/pipes.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr size_t kBufferBytes = 65536;

// Follows links, dangling ones too: Kaldi recipes spread archives over disks with them.
fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

Output::Output(const std::string& wxfilename, FileKind kind, Links links, Readers readers)
    : name_(wxfilename), kind_(std::move(kind)) {
  const std::string_view trimmed = Trim(wxfilename);
  if (trimmed.empty() || trimmed == "-" || trimmed == "/dev/stdout") {
    name_ = "standard output";
    sink_ = STDOUT_FILENO;
  } else if (trimmed.starts_with('|')) {
    command_ = Trim(trimmed.substr(1));
    RequirePipesAllowed(command_);
    pipe_ = popen(command_.c_str(), "we");
    if (pipe_ == nullptr) Fail();
    sink_ = fileno(pipe_);
  } else if (trimmed.ends_with('|')) {
    throw UsageError("{} is an input pipe. An output pipe is written \"| command\"", Quote(name_));
  } else {
    WithContext("cannot write " + Quote(name_), [&] { OpenFile(wxfilename, links, readers); });
  }
}

std::unique_ptr<Output> Output::InPlace(const std::string& path, int64_t kept_bytes) {
  std::unique_ptr<Output> output(new Output);
  output->name_ = path;
  output->is_in_place_ = true;
  output->file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666));
  output->sink_ = output->file_.get();
  if (output->sink_ < 0 || ftruncate(output->sink_, kept_bytes) != 0) output->Fail();
  return output;
}

void Output::OpenFile(const std::string& path, Links links, Readers readers) {
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  // Devices, named pipes and open descriptors cannot be replaced by a rename.
  if (exists && (!S_ISREG(existing.st_mode) || path == "/dev/stderr" || path.starts_with("/dev/fd/"))) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (file_.get() < 0) throw Error("{}", SystemErrorText());
  } else {
    RequireReplaceable(path, kind_);
    // Each output has a fixed temporary name, so that a rerun reuses the file that a killed run left.
    const fs::path target = links == Links::kFollow ? FollowLinks(path) : fs::path(path);
    const std::string temporary = target.parent_path() / Format(".{}.tmp", target.filename().string());
    constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;
    std::optional<Descriptor> file = OpenLocked(temporary, readers == Readers::kOwner ? kOwnerOnly : DEFFILEMODE);
    if (!file) throw Error("it is being written already. Wait for that job, or choose another name");
    file_ = std::move(*file);
    if (ftruncate(file_.get(), 0) != 0) throw Error("{}", SystemErrorText());
    if (exists) fchmod(file_.get(), (existing.st_mode & ACCESSPERMS) | S_IWUSR);
    // A temporary file that a killed run left has its own permissions.
    if (!exists && readers == Readers::kOwner) fchmod(file_.get(), kOwnerOnly);
    path_ = target;
    temporary_path_ = temporary;
  }
  sink_ = file_.get();
}

Output::~Output() {
  if (committed_) return;
  struct stat status{};
  if (IsFile()) {
    unlink(temporary_path_.c_str());
  } else if (sink_ >= 0) {
    if (fstat(sink_, &status) == 0 && S_ISFIFO(status.st_mode)) buffer_ += failure_marker_;
    std::ignore = write(sink_, buffer_.data(), buffer_.size());
  }
  if (pipe_ != nullptr) pclose(pipe_);
}

void Output::RefineKind(FileKind kind) {
  kind_ = std::move(kind);
  CheckReplaceable();
}

void Output::CheckReplaceable() const {
  if (IsFile()) WithContext("cannot write " + Quote(name_), [&] { RequireReplaceable(path_, kind_); });
}

void Output::Fail() {
  const std::string cause = SystemErrorText();
  const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  sink_ = -1;
  if (pipe_ != nullptr) CheckCommandStatus(command_, pclose(std::exchange(pipe_, nullptr)));
  throw Error("cannot write {}: {}{}", Quote(name_), cause, full ? ". Make room and run again" : "");
}

void Output::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(sink_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) Fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void Output::Write(std::string_view bytes) {
  position_ += std::ssize(bytes);
  if (buffer_.size() + bytes.size() > kBufferBytes) Flush();
  if (bytes.size() > kBufferBytes) return Send(bytes);
  buffer_ += bytes;
}

void Output::Flush() {
  Send(buffer_);
  buffer_.clear();
}

void Output::Sync() {
  CheckReplaceable();  // The tool may have opened the file as an input after the last check.
  Flush();
  if ((IsFile() || is_in_place_) && fsync(sink_) != 0) Fail();
}

void Output::Commit() {
  Sync();
  if (IsFile() && rename(temporary_path_.c_str(), path_.c_str()) != 0) Fail();
  committed_ = true;
  if (IsFile()) ReportOutput(name_);
  file_ = Descriptor();
  if (pipe_ != nullptr) CheckCommandStatus(command_, pclose(std::exchange(pipe_, nullptr)));
}

void Output::CommitWithIndex(Output& index) {
  Sync();
  if (index.IsFile()) {
    index.Sync();
    unlink(index.path_.c_str());
  }
  Commit();
  index.Commit();
}

void WriteWholeFile(const std::string& wxfilename, std::string_view bytes, FileKind kind) {
  Output output(wxfilename, std::move(kind));
  output.Write(bytes);
  output.Commit();
}

}  // namespace timbre
