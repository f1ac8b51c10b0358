// run-step's record of a step: its command, exit status, inputs and outputs. docs/formats.md describes the file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/work_dir.h"

namespace timbre::recipe {

struct StepRecord {
  std::string root;                 // The work directory's path when the record was written.
  std::vector<std::string> words;   // The command, --in and --out, without words that change no result.
  std::vector<FileState> declared;  // The inputs declared with --in.
  std::optional<int> status;        // Unset until the command has finished. The fields below are set when it ends.
  std::vector<FileState> inputs;    // The inputs that were detected, not declared.
  std::vector<FileState> outputs;   // Files only, never folders.
  std::string opaque_command;       // An input command that names no file, so that a change cannot be detected.

  bool operator==(const StepRecord&) const = default;

  // Returns nullopt if the file is missing or damaged.
  static std::optional<StepRecord> Read(const fs::path& path);
  void Write(const fs::path& path) const;
};

}  // namespace timbre::recipe
