// What run-step keeps of a step. docs/formats.md describes the file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/work_dir.h"

namespace timbre::recipe {

struct StepRecord {
  std::string root;                 // Where the work directory was.
  std::vector<std::string> words;   // The command and its declared outputs, less what changes no result.
  std::vector<FileState> declared;  // Inputs.
  std::optional<int> status;        // None until the command has finished. The rest is known only then.
  std::vector<FileState> inputs;    // The other ones.
  std::vector<FileState> outputs;   // Files, and no folders.
  std::string opaque_command;       // One that gave input and named no file, so that a change would not show.

  bool operator==(const StepRecord&) const = default;

  // Nothing if there is none, or if it is damaged.
  static std::optional<StepRecord> Read(const fs::path& path);
  void Write(const fs::path& path) const;
};

}  // namespace timbre::recipe
