// A tool's usage text and options, in the forms in which people and shells read them.
#pragma once

#include <string>
#include <string_view>

#include "base/options.h"

namespace timbre {

std::string HelpText(std::string_view usage, const Options& options);
// For section 1.
std::string ManPage(std::string_view tool, std::string_view version, std::string_view usage, const Options& options);
std::string BashCompletion(std::string_view tool, const Options& options);

}  // namespace timbre
