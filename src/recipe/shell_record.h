// The records that the release before run-step left in a work directory, as NAME.begun and NAME.made.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/work_dir.h"

namespace timbre::recipe {

inline constexpr std::string_view kNoDigest = "absent";

// The start of a file's SHA-256, by which those records know it; kNoDigest if there is no such file.
std::string DigestOf(const fs::path& path);

struct ShellRecord {
  std::vector<std::string> words;   // The script's name, without its folder, and its arguments.
  std::vector<std::string> inputs;  // Those that were there.
  std::vector<std::string> outputs;
  std::string changed_input;  // Empty if all are as they were.
  bool is_finished = false;

  static std::optional<ShellRecord> Read(const WorkDir& work, const std::string& name);
};

// The files that those steps made, and that nobody has changed since.
std::set<std::string> OutputsOfShellSteps(const WorkDir& work);

}  // namespace timbre::recipe
