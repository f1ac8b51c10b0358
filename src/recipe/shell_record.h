// Reads the legacy step records, NAME.begun and NAME.made, that older shell recipes left in a work directory.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/work_dir.h"

namespace timbre::recipe {

inline constexpr std::string_view kNoDigest = "absent";

// The first 16 digits of a file's SHA-256, as legacy records store it; kNoDigest if there is no such file.
std::string DigestOf(const fs::path& path);

struct ShellRecord {
  std::vector<std::string> words;   // The script's name, without its folder, and its arguments.
  std::vector<std::string> inputs;  // Only the inputs that exist.
  std::vector<std::string> outputs;
  std::string changed_input;  // Empty if no input has changed.
  bool is_finished = false;

  static std::optional<ShellRecord> Read(const WorkDir& work, const std::string& name);
};

// The files that legacy steps wrote, and that have not been modified since.
std::set<std::string> OutputsOfShellSteps(const WorkDir& work);

}  // namespace timbre::recipe
