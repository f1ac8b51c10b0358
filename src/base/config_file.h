#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/options.h"

namespace timbre {

// The assignments of a config: an rxfilename or a remote name. Those of the files that it names with
// "include = FILE" come first, each file once. A repository with no file named gives its `default_file`.
// Each value, also that of an include, first goes through `expand`.
std::vector<Assignment> ReadConfigFile(const std::string& name, const std::string& default_file = {},
                                       const std::function<std::string(const std::string&)>& expand = {});

}  // namespace timbre
