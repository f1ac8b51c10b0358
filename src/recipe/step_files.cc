#include "recipe/step_files.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/file_report.h"
#include "base/text.h"

namespace timbre::recipe {

namespace {

constexpr const char* kChangedWhileRead = "changed-while-read";

bool IsFile(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !IsWithin(path, "/dev/fd") && !IsWithin(path, "/proc") &&
         !path.string().starts_with("/dev/std");
}

bool IsFolder(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(path, absent);
}

// Drops a stamp's ctime, which a new hard link or a chmod also changes.
std::string SizeAndTime(const std::string& stamp) { return stamp.substr(0, stamp.find('/')); }

struct Reports {
  std::map<std::string, std::set<std::string>> read;  // Each file's stamps at the times it was opened.
  std::set<std::string> written;
  std::string opaque_command;

  Reports(const WorkDir& work, const fs::path& dir) {
    std::error_code absent;
    for (const fs::directory_entry& report : fs::directory_iterator(dir, absent)) {
      std::ifstream file(report.path());
      for (std::string entry; std::getline(file, entry, '\0') && !file.eof();) {
        const size_t text = entry.find(' ', 2) + 1;
        if (text == 0) continue;
        const auto use = static_cast<FileUse>(entry[0]);
        if (use == FileUse::kOpaqueCommand) opaque_command = entry.substr(text);
        if (use == FileUse::kWritten) written.insert(work.NameOf(entry.substr(text)));
        if (use == FileUse::kRead) read[work.NameOf(entry.substr(text))].insert(SizeAndTime(entry.substr(2, text - 3)));
      }
    }
  }
};

}  // namespace

std::string DescribeProgram(const WorkDir& work, const std::string& program) {
  const std::string script = FindScript(program);
  if (script.empty()) return program;
  return Format("{}={}", fs::path(program).filename().string(),
                work.Describe(work.NameOf(script), /*is_named=*/true).checksum);
}

StepFiles::StepFiles(const WorkDir& work, const std::vector<std::string>& command, std::vector<std::string> outputs,
                     std::string resume_dir)
    : work_(work), outputs_(std::move(outputs)), resume_dir_(std::move(resume_dir)) {
  for (const std::string& word : std::span(command).subspan(1)) {
    for (const std::string& path : PathsInWord(word)) {
      if (!IsFolder(path)) stamps_[work.NameOf(path)] = SizeAndTime(work.Stamp(work.NameOf(path)));
    }
  }
}

// Whether a file is a declared output, step state or in the resume folder, whose undeclared files a user may delete.
bool StepFiles::IsOwnFile(const std::string& name) const {
  return (!resume_dir_.empty() && IsWithin(name, resume_dir_)) || ("/" + name).find("/.state/") != std::string::npos ||
         std::ranges::any_of(outputs_, [&](const std::string& output) { return IsWithin(name, output); });
}

void StepFiles::Fill(const fs::path& reports_dir, const std::optional<StepRecord>& last, StepRecord& record) const {
  auto [read, written, opaque_command] = Reports(work_, reports_dir);
  record.opaque_command = opaque_command;
  for (const auto& [name, before] : stamps_) {
    if (!IsFile(work_.PathOf(name))) continue;
    // An existing file that changed may be an input that a user edited. It is an output only if that happens twice.
    const bool was_written = last && (std::ranges::count(last->outputs, name, &FileState::path) > 0 ||
                                      std::ranges::count(last->inputs, FileState{name, kChangedWhileRead}) > 0);
    const bool is_input =
        SizeAndTime(work_.Stamp(name)) == before || (before != kAbsentStamp && (read.contains(name) || !was_written));
    is_input ? void(read[name].insert(before)) : void(written.insert(name));
  }
  std::erase_if(written, [&](const std::string& name) { return IsOwnFile(name); });
  for (const std::string& output : outputs_) {
    for (const fs::path& file : FilesAtOrUnder(work_.PathOf(output))) written.insert(work_.NameOf(file));
  }
  for (const std::string& name : written) {
    if (IsFile(work_.PathOf(name))) record.outputs.push_back(work_.Describe(name, /*is_named=*/true));
  }

  for (const auto& [name, stamps] : read) {
    if (written.contains(name) || IsOwnFile(name) || std::ranges::count(record.declared, name, &FileState::path) > 0)
      continue;
    const bool was_absent = stamps.contains(std::string(kAbsentStamp));
    // A file that was read and no longer exists was temporary.
    if (!was_absent && !IsFile(work_.PathOf(name)) && !IsFolder(work_.PathOf(name))) continue;
    FileState file = work_.Describe(name, stamps_.contains(name));
    if (!stamps.contains(SizeAndTime(file.stamp)) && !stamps.contains(std::string(kLateStamp)))
      file = {name, kChangedWhileRead};
    record.inputs.push_back(std::move(file));
  }
}

}  // namespace timbre::recipe
