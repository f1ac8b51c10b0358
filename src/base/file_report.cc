#include "base/file_report.h"

#include <fcntl.h>
#include <glob.h>

#include <array>
#include <boost/scope/scope_exit.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

namespace timbre {

namespace {

class FileReporter {
 public:
  static FileReporter& OfProcess() {
    static FileReporter report;
    return report;
  }

  bool IsEnabled() const { return !folder_.empty(); }

  bool IsNew(FileUse use, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    return IsEnabled() && seen_.insert(StableHash(text, static_cast<uint64_t>(use))).second;
  }

  // Entries are not buffered, since the process may be killed and its work resumed.
  void Add(FileUse use, std::string_view stamp, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (file_.get() < 0) {
      std::array<char, 256> host{};
      gethostname(host.data(), host.size() - 1);
      const std::string path = Format("{}/{}.{}", folder_, host.data(), getpid());
      file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
    }
    const std::string entry = Format("{} {} {}", static_cast<char>(use), stamp, text) + '\0';
    if (write(file_.get(), entry.data(), entry.size()) != std::ssize(entry))
      throw Error("cannot report to run-step in {}: {}", Quote(folder_), SystemErrorText());
  }

 private:
  FileReporter() {
    if (const char* folder = std::getenv(kFileReportsVariable)) folder_ = folder;
  }

  std::string folder_;
  std::mutex mutex_;
  Descriptor file_;
  boost::unordered_flat_set<uint64_t> seen_;
};

bool IsInterpreter(const std::string& program) {
  return program == "sh" || program == "bash" || program == "perl" || program.starts_with("python");
}

std::vector<std::string> FilesMatching(const std::string& pattern) {
  if (std::error_code absent; std::filesystem::is_regular_file(pattern, absent)) return {pattern};
  glob_t found{};
  const boost::scope::scope_exit release([&] { globfree(&found); });
  if (glob(pattern.c_str(), GLOB_TILDE | GLOB_MARK, nullptr, &found) != 0) return {};
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(files, [](const std::string& path) { return !std::filesystem::is_regular_file(path); });
  return files;
}

}  // namespace

bool ReportsFiles() { return FileReporter::OfProcess().IsEnabled(); }

std::string StampOf(const struct stat& file) {
  return Format("{}-{}.{}/{}.{}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                file.st_ctim.tv_nsec);
}

void ReportInput(const std::string& path) {
  if (!ReportsFiles() || path.empty() || !FileReporter::OfProcess().IsNew(FileUse::kRead, path)) return;
  struct stat file{};
  const bool exists = stat(path.c_str(), &file) == 0;
  if (exists && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) return;
  const std::string stamp = S_ISREG(file.st_mode) ? StampOf(file) : std::string(exists ? kLateStamp : kAbsentStamp);
  FileReporter::OfProcess().Add(FileUse::kRead, stamp, std::filesystem::absolute(path));
}

void ReportOutput(const std::string& path) {
  if (FileReporter::OfProcess().IsNew(FileUse::kWritten, path))
    FileReporter::OfProcess().Add(FileUse::kWritten, kLateStamp, std::filesystem::absolute(path));
}

void ReportCommand(const std::string& command) {
  if (!FileReporter::OfProcess().IsNew(FileUse::kOpaqueCommand, command)) return;
  bool names_data = false;
  bool expects_script = false;
  for (const auto& [word, is_program] : SplitCommand(command)) {
    if (is_program && !word.empty()) ReportInput(FindScript(word));
    const bool is_script = expects_script && word.find(' ') == std::string::npos;
    if (!word.starts_with('-')) expects_script = is_program && IsInterpreter(std::filesystem::path(word).filename());
    for (const std::string& path : PathsInWord(word)) {
      for (const std::string& file : FilesMatching(path)) {
        ReportInput(file);
        names_data |= !is_program && !is_script;
      }
    }
  }
  if (!names_data) FileReporter::OfProcess().Add(FileUse::kOpaqueCommand, kLateStamp, command);
}

std::string FindScript(const std::string& program) {
  const char* search = std::getenv("PATH");
  const bool is_path = program.find('/') != std::string::npos || search == nullptr;
  for (const std::string_view folder : Split(is_path ? "." : search, ":")) {
    const std::string path = std::filesystem::path(folder) / program;
    if (std::error_code absent; !std::filesystem::is_regular_file(path, absent) || access(path.c_str(), X_OK) != 0)
      continue;
    std::string start(4, '\0');
    std::ifstream(path).read(start.data(), std::ssize(start));
    return start == "\177ELF" ? "" : path;
  }
  return {};
}

std::vector<std::string> PathsInWord(std::string_view word) {
  std::vector<std::string> paths = {std::string(word)};
  // A path may itself contain any of these separators, so each way of splitting the word is tried.
  for (const char mark : {'=', ':'}) {
    if (const size_t at = word.find(mark); at != std::string_view::npos) paths.emplace_back(word.substr(at + 1));
  }
  for (const char* marks : {":,", "=:, |<>;'\""}) {
    for (const std::string_view piece : Split(word, marks)) paths.emplace_back(piece);
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  std::erase(paths, "");
  return paths;
}

}  // namespace timbre
