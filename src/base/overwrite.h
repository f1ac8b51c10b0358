// Keeps a tool from replacing a file that the user did not mean to lose, as after a slip in the order of arguments.
#pragma once

#include <cstdint>
#include <string>

namespace timbre {

// What a tool writes at a place that the user names. Left empty, it stands for a file in a tool's own folder, which is
// replaced without a check.
struct FileKind {
  std::string name;   // For messages: "a list of scores".
  std::string start;  // A regular expression that matches the first bytes of such a file.
};

// Turns the checks on or off for this process; they start off. Call it before any thread is started.
void GuardAgainstOverwriting(bool on);

// Records that the process reads the file whose FileVersion this is.
void NoteInput(uint64_t version);

// Throws if `path` is a file with something in it, and the process has read it or it is not of this kind.
void RequireReplaceable(const std::string& path, const FileKind& kind);

}  // namespace timbre
