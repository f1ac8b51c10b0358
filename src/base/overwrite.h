// Guards against overwriting a user's file by mistake, as when two arguments are swapped.
#pragma once

#include <cstdint>
#include <string>

namespace timbre {

// The type of file that a tool writes to a path given by the user. An empty FileKind is for files in a tool's own
// folder, which are replaced without a check.
struct FileKind {
  std::string name;   // The type's name in messages, such as "a list of scores".
  std::string start;  // A regular expression that matches the first bytes of such a file.
};

// Turns the checks on or off for this process; they start off. Call it before any thread is started.
void GuardAgainstOverwriting(bool on);

// Records that the process reads the file with this FileVersion.
void RecordInput(uint64_t version);

// Throws if `path` is a non-empty file that the process has read, or whose first bytes do not match `kind`.
void RequireReplaceable(const std::string& path, const FileKind& kind);

}  // namespace timbre
