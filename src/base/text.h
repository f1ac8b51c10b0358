#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace timbre {

inline constexpr std::string_view kWhitespace = " \t\r\n";

inline constexpr size_t kMaxKeyBytes = 4096;

std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);

// The non-empty pieces between any of `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators = kWhitespace);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

// `text` in double quotes, cut short and with control bytes escaped, for a message.
std::string Quote(std::string_view text);

// `text` as one word of a shell command.
std::string ShellQuote(std::string_view text);

// The words as a shell command, quoted where they need it.
std::string AsShellLine(const std::vector<std::string>& words);

struct ShellWord {
  std::string text;
  bool is_program = false;
};

// The words of a shell command, without their quotes.
std::vector<ShellWord> SplitCommand(std::string_view command);

// The candidate that is fewest edits away from `name`.
std::string Nearest(std::string_view name, const std::vector<std::string>& candidates);

// Parses the whole of `text`. "nan" and "inf" pass.
template <class Number>
Number ParseAnyNumber(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  Number value{};
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), value);
  if (status == std::errc::result_out_of_range) throw Error("{} is out of range", Quote(text));
  if (status != std::errc() || end != digits.end()) {
    throw Error("{} is not a {}", Quote(text), std::is_integral_v<Number> ? "whole number" : "number such as -1.5");
  }
  return value;
}

template <class Number>
Number ParseNumber(std::string_view text) {
  const auto value = ParseAnyNumber<Number>(text);
  if (!std::isfinite(value)) throw Error("{} is not a finite number", Quote(text));
  return value;
}

}  // namespace timbre
