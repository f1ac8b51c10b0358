#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

// Adds --preset, which refuses unknown names.
void AddPresetOption(Options& options, std::vector<std::string>* names);

// The settings of the named presets, later ones over earlier ones.
Settings PresetSettings(const std::vector<std::string>& names);

}  // namespace timbre
