#include "recipe/work_dir.h"

#include <sys/file.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <fstream>
#include <set>
#include <thread>

#include "base/checksum.h"
#include "base/file_report.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/text.h"

namespace timbre::recipe {

namespace {

// `ancestors` are the folders above this one, and stop a symbolic link from making a cycle.
void Walk(const fs::path& folder, std::set<fs::path> ancestors, const std::function<void(const fs::path&)>& visit) {
  std::error_code unreadable;
  if (!ancestors.insert(fs::canonical(folder, unreadable)).second) return;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, unreadable), {});
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_regular_file(unreadable)) {
      visit(entry.path());
    } else if (entry.is_directory(unreadable) && !fs::exists(entry.path() / ".state/recipe", unreadable)) {
      Walk(entry.path(), ancestors, visit);
    }
  }
}

std::string StampOfFile(const fs::path& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? StampOf(file) : std::string(kAbsentStamp);
}

std::string HashOfFolder(const fs::path& folder, const std::function<std::string(const fs::path&)>& describe) {
  uint64_t hash = 0;
  ForEachFileUnder(folder, [&](const fs::path& file) {
    hash = Checksum(file.string().substr(folder.string().size()) + " " + describe(file), hash);
  });
  return Format("{:x}", hash);
}

}  // namespace

bool IsWithin(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

void ForEachFileUnder(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  Walk(folder, {}, visit);
}

std::vector<fs::path> FilesAtOrUnder(const fs::path& path) {
  if (!fs::is_directory(path)) return fs::is_regular_file(path) ? std::vector{path} : std::vector<fs::path>();
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    const bool is_lock = entry.path().filename().string().ends_with(".lock");
    if (!entry.is_symlink() && entry.is_regular_file() && !(is_lock && entry.file_size() == 0)) files.push_back(entry);
  }
  return files;
}

void RepointIndex(const fs::path& index, const std::string& from, const std::string& to) {
  std::ifstream lines(index);
  std::string text;
  bool has_changed = false;
  for (std::string line; std::getline(lines, line); text += line + "\n") {
    const size_t path = line.find(' ') + 1;
    if (!IsWithin(line.substr(path), from)) continue;
    line.replace(path, from.size(), to);
    has_changed = true;
  }
  if (has_changed) WriteWholeFile(index, text);
}

void RepointIndexesUnder(const fs::path& folder, const std::string& from, const std::string& to) {
  ForEachFileUnder(folder, [&](const fs::path& file) {
    if (file.extension() == ".scp") RepointIndex(file, from, to);
  });
}

std::vector<std::string> LinesOf(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

bool LockExclusive(int file) {
  constexpr double kTimeoutSeconds = 3;
  for (const Stopwatch clock; flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    if (clock.Seconds() > kTimeoutSeconds) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

void LockShared(int file) { flock(file, LOCK_SH); }

std::string WorkDir::NameOf(const std::string& path) const {
  std::string name = fs::absolute(path).lexically_normal();
  if (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return IsWithin(name, root_) && name != root_ ? name.substr(root_.string().size() + 1) : name;
}

std::string WorkDir::WithoutRoot(std::string text) const {
  boost::erase_all(text, root_.string() + "/");
  return text;
}

std::string WorkDir::Stamp(const std::string& name) const {
  const fs::path path = PathOf(name);
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::string(kAbsentStamp);
  return S_ISDIR(file.st_mode) ? HashOfFolder(path, StampOfFile) : StampOf(file);
}

std::string WorkDir::ChecksumOf(const fs::path& path) const {
  if (fs::is_directory(path)) return HashOfFolder(path, [&](const fs::path& file) { return ChecksumOf(file); });
  uint64_t hash = 0;
  if (path.extension() == ".scp") {
    std::ifstream lines(path);
    for (std::string line; std::getline(lines, line);) hash = Checksum(WithoutRoot(line), hash);
  } else {
    Input input = Input::OpenFile(path);
    hash = ChecksumOfNext(input, input.Size());
  }
  return Format("{:x}", hash);
}

FileState WorkDir::Describe(const std::string& name, bool is_named) const {
  FileState file{name, Stamp(name)};
  if (file.stamp != kAbsentStamp && (IsInside(name) || (is_named && fs::is_regular_file(name))))
    file.checksum = ChecksumOf(PathOf(name));
  return file;
}

bool WorkDir::IsUnchanged(FileState& file) const {
  const std::string stamp = Stamp(file.path);
  if (stamp == file.stamp) return true;
  if (stamp == kAbsentStamp || file.checksum.empty() || file.checksum != ChecksumOf(PathOf(file.path))) return false;
  file.stamp = stamp;
  return true;
}

std::string WorkDir::FreeOldName(const std::string& name) const {
  int number = 1;
  while (fs::exists(PathOf(Format("{}.old-{}", name, number)))) ++number;
  return Format("{}.old-{}", name, number);
}

std::string WorkDir::SetAside(const std::string& name) const {
  const std::string old = FreeOldName(name);
  fs::rename(PathOf(name), PathOf(old));
  RepointIndexesUnder(PathOf(old), PathOf(name), PathOf(old));
  return old;
}

}  // namespace timbre::recipe
