// Under run-step, a tool reports the files that it reads and writes, as a compiler writes a dependency file.
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>
#include <vector>

namespace timbre {

// This environment variable names a folder, where each process appends "KIND STAMP PATH\0" entries to its own file.
inline constexpr const char* kFileReportsVariable = "TIMBRE_FILE_REPORTS";

enum class FileUse : char { kRead = 'r', kWritten = 'w', kOpaqueCommand = 'c' };

inline constexpr std::string_view kAbsentStamp = "absent";
// The placeholder stamp of a folder or an output. run-step takes the real stamp after the command has ended.
inline constexpr std::string_view kLateStamp = "-";

bool ReportsFiles();

// Returns "SIZE-MTIME/CTIME". The ctime changes even when a copy preserves the mtime.
std::string StampOf(const struct stat& file);

// The Report functions are thread-safe, and do nothing outside run-step.
// `path` may be a folder whose listing is used, or a file whose absence matters.
void ReportInput(const std::string& path);
void ReportOutput(const std::string& path);
// Reports the files that a shell command names as inputs, or the command as opaque if it names no data file.
void ReportCommand(const std::string& command);

// The script that a shell would run for `program`; empty if there is none, or if it is a compiled program.
std::string FindScript(const std::string& program);

// The paths that a word such as "ark,scp:a.ark,a.scp" or "--mean=b" may stand for.
std::vector<std::string> PathsInWord(std::string_view word);

}  // namespace timbre
