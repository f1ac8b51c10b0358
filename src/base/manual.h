// Formats a tool's usage text and options as --help text, a man page or a bash completion script.
#pragma once

#include <string>
#include <string_view>

#include "base/options.h"

namespace timbre {

std::string HelpText(std::string_view usage, const Options& options);
// Returns the roff source of a man page in section 1.
std::string ManPage(std::string_view tool, std::string_view version, std::string_view usage, const Options& options);
std::string BashCompletion(std::string_view tool, const Options& options);

}  // namespace timbre
