#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

// Adds --preset, which selects named sets of training options and refuses unknown names.
void AddPresetOption(Options& options, std::vector<std::string>* names);

// The settings of the named presets. Later presets override earlier ones.
Settings PresetSettings(const std::vector<std::string>& names);

}  // namespace timbre
