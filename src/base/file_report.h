// Under run-step, a tool reports the files that it reads and writes, as a compiler writes a dependency file.
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>
#include <vector>

namespace timbre {

// Names a folder, in which each process appends entries "KIND STAMP PATH\0" to a file of its own.
inline constexpr const char* kFileReportsVariable = "TIMBRE_FILE_REPORTS";

enum class FileUse : char { kRead = 'r', kWritten = 'w', kOpaqueCommand = 'c' };

inline constexpr std::string_view kAbsentStamp = "absent";
// Stands for the stamp of a folder or an output, which run-step takes itself when the command has ended.
inline constexpr std::string_view kLateStamp = "-";

bool ReportsFiles();

// "SIZE-MODIFIED/CHANGED": the second time also moves when a copy keeps the first.
std::string StampOf(const struct stat& file);

// All of these are thread-safe, and do nothing outside run-step.
// `path` may be a folder whose listing is used, or a file whose absence matters.
void ReportInput(const std::string& path);
void ReportOutput(const std::string& path);
// Reports the files that a shell command names, or that it names none.
void ReportCommand(const std::string& command);

// The file that a shell would run for `program`; empty if there is none, or if it is a compiled program.
std::string FindScript(const std::string& program);

// The paths that a word such as "ark,scp:a.ark,a.scp" or "--mean=b" may stand for.
std::vector<std::string> PathsInWord(std::string_view word);

}  // namespace timbre
