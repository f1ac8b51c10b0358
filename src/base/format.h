#pragma once

#include <format>
#include <string>
#include <string_view>

namespace timbre {

std::string FormatArguments(std::string_view format, std::format_args arguments);

// Equivalent to std::format, but the formatting code is compiled once instead of in every file.
template <class... Args>
std::string Format(std::format_string<const Args&...> format, const Args&... args) {
  return FormatArguments(format.get(), std::make_format_args(args...));
}

}  // namespace timbre
