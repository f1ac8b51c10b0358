#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

// Reads the "name = value" lines of a config file, given as an rxfilename or a remote name. Files that it names with
// "include = FILE" come first, each once. If `name` is a remote folder, `default_file` in that folder is read. `expand`
// is applied to every value, including the file name of an include.
std::vector<Assignment> ReadConfigFile(const std::string& name, const std::string& default_file = {},
                                       const std::function<std::string(const std::string&)>& expand = {});

}  // namespace timbre
